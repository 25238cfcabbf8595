import os, json
import numpy as np
K = dict(
 c0=2.5, c1=8, small=30, aicc=1., fragile=.06, pole=.15, linkcost=10, cpow=.2, gamma=1., gmax=16,
 law0=.2, law1=.5, explore1=.6,
 csd=2, esd=1, swing=8, stray=.08, tether=.7, rebate=20, until=.7, short=14, pat=.7, pmin=256, reach=1., span=2,
 a=.62, cmin=1.5, pick=.5, inp=2., entry=4., entryd=1., sur=1.,
 batch=12, elites=2, depth=5., explore=.2, base=.10, per=.00042, patience=.5,
)
K.update(json.loads(os.environ.get("KNOBS", "{}")))
def karray(): return np.array(list(K.values())[:10], float)
