# The two-state systems of La Cava, Danai and Spector (2016). Each target is the rate of change of one state.
# States are drawn at random from the box that their published trajectories cover, not along the trajectories.
description: 14 rates of change in seven dynamical systems
criterion: {measure: r2, threshold: 0.999}
problems:
  bacres1: {formula: 20 - x - x*y/(1 + 0.5*x**2), ranges: &bacres {x: [3.5, 16.3], y: [9.8, 54.4]}}
  bacres2: {formula: 10 - x*y/(1 + 0.5*x**2), ranges: *bacres}
  barmag1: {formula: 0.5*sin(x - y) - sin(x), ranges: &barmag {x: [4.1, 6], y: [0.2, 6.6]}}
  barmag2: {formula: 0.5*sin(y - x) - sin(y), ranges: *barmag}
  glider1: {formula: -0.05*x**2 - sin(y), ranges: &glider {x: [0.16, 5.6], y: [-1.3, 28.8]}}
  glider2: {formula: x - cos(y)/x, ranges: *glider}
  lv1: {formula: 3*x - 2*x*y - x**2, ranges: &lv {x: [0, 8], y: [0, 3]}}
  lv2: {formula: 2*y - x*y - y**2, ranges: *lv}
  predprey1: {formula: x*(4 - x - y/(1 + x)), ranges: &predprey {x: [0, 6.6], y: [2.2, 11.6]}}
  predprey2: {formula: y*(x/(1 + x) - 0.075*y), ranges: *predprey}
  shearflow1: {formula: cos(x)*cos(y)/sin(y), ranges: &shearflow {x: [-4.4, 3.6], y: [-2.7, 2.1]}}
  shearflow2: {formula: (cos(y)**2 + 0.1*sin(y)**2)*sin(x), ranges: *shearflow}
  vdp1: {formula: 10*(y - (x**3 - x)/3), ranges: &vdp {x: [-1.2, 1.9], y: [-0.2, 0.9]}}
  vdp2: {formula: -x/10, ranges: *vdp}
