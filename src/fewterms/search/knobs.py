import os, json
import numpy as np
K = dict(
 down=.3, up=4, add=.01, hope=4, grace=1, nu=3, linkdamp=.1,   # 0-6 newton
 pdamp=1e-3, noise=.5, dnoise=.7, opp=.5, oppsnap=.3, used=.3, hold=.3, clone=.55, sd=.8, ucost=.5,  # 7-16
 donate=.2,
 d0=.01, iters=12, tol=.3, csd=5, esd=1, strain=1, swing=10, swingn=0., a=1., b=-1., pick=1., batch=12, elites=2, depth=4., explore=.25,
 base=.12, per=.0005, patience=.5, nf=16, nu_=10, probes=256, links=1, sur=2., small=30, reach=1., linkcost=10, inp=1., inp0=0., entry=4., aicc=1., stray=.3, span=2, pole=.05, fragile=.05, c0=2, c1=10, cmin=2,
)
K.update(json.loads(os.environ.get("KNOBS", "{}")))
def karray(): return np.array(list(K.values())[:24], float)
