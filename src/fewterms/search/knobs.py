import os, json
import numpy as np
K = dict(
 c0=2, c1=10, small=30, aicc=1., fragile=.03, pole=.15, linkcost=10,
 csd=2, esd=1, swing=8, stray=.15, tether=.8, pmin=256, reach=1., span=2,
 a=.55, cmin=1.5, pick=.5, inp=2., entry=4., entryd=1., sur=2.,
 batch=12, elites=2, depth=5., explore=.2, base=.10, per=.00042, patience=.5, kick=0,
)
K.update(json.loads(os.environ.get("KNOBS", "{}")))
def karray(): return np.array(list(K.values())[:7], float)
