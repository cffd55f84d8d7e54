# Textbook forms with plausible constants and ranges, chosen by a model. They measure how well a method carries
# over to new laws, so no method may be tuned on them.
description: 40 laws of chemistry, biology, engineering and economics, kept out of tuning
criterion: {measure: r2, threshold: 0.999}
problems:
  # Chemistry
  arrhenius: {formula: 4.2e9*exp(-6350/T), ranges: {T: [290, 420]}}
  antoine: {formula: exp(16.39 - 3886/(T - 42.98)), ranges: {T: [280, 450]}}
  nernst: {formula: 0.771 - 8.617e-5*T/n*log(red/ox), ranges: {T: [275, 360], n: [1, 3], red: [0.001, 1], ox: [0.001, 1]}}
  van_der_waals: {formula: 8.314*T/(V - 4.27e-5) - 0.364/V**2, ranges: {T: [310, 500], V: [1.2e-4, 1e-3]}}
  freundlich: {formula: 12.6*m*c**0.37, ranges: {m: [0.5, 20], c: [0.01, 50]}}
  competitive_langmuir: {formula: 2.4*a/(1 + 2.4*a + 0.65*b), ranges: {a: [0.02, 3], b: [0.1, 10]}}
  debye_huckel: {formula: -0.509*z**2*sqrt(I)/(1 + 1.31*sqrt(I)), ranges: {z: [1, 3], I: [0.001, 0.5]}}
  lennard_jones: {formula: 6.6e-21*((3.4e-10/r)**12 - (3.4e-10/r)**6), ranges: {r: [3.3e-10, 7e-10]}}
  rate_law: {formula: 7.5e5*exp(-4800/T)*a**1.5*b**0.7, ranges: {T: [320, 420], a: [0.1, 2], b: [0.05, 1.5]}}
  beer_lambert: {formula: I0*exp(-l*(1450*c1 + 620*c2)), ranges: {I0: [50, 200], l: [0.2, 2], c1: [1e-5, 8e-4], c2: [1e-4, 2e-3]}}
  # Biology
  kleiber: {formula: 3.39*M**0.734, ranges: {M: [0.02, 600]}}
  body_surface: {formula: 0.007184*W**0.425*H**0.725, ranges: {W: [10, 130], H: [80, 200]}}
  hill: {formula: p**2.8/(26.6**2.8 + p**2.8), ranges: {p: [2, 100]}}
  inhibited_enzyme: {formula: 38*E*S/(0.42*(1 + I/0.08) + S), ranges: {E: [0.01, 0.2], S: [0.05, 5], I: [0, 0.5]}}
  haldane: {formula: 0.53*S/(12 + S + S**2/140), ranges: {S: [1, 500]}}
  gompertz: {formula: 950*exp(-5.2*exp(-0.11*t)), ranges: {t: [0, 60]}}
  ricker: {formula: 4.7*S*exp(-0.0013*S), ranges: {S: [20, 3500]}}
  oral_dose: {formula: 1.21*D/V*(exp(-0.19*t) - exp(-1.1*t)), ranges: {D: [100, 1000], V: [20, 80], t: [0.1, 16]}}
  circadian: {formula: 36.8 + 0.45*sin(0.2618*t - 2.9) + 0.0021*P, ranges: {t: [0, 48], P: [0, 300]}}
  goldman:
    formula: 26.7*log((Ko + 0.04*Nao + 0.45*Cli)/(Ki + 0.45*Clo))
    ranges: {Ko: [2, 12], Nao: [50, 200], Cli: [4, 30], Ki: [90, 170], Clo: [60, 150]}
  # Engineering
  manning: {formula: A*R**(2/3)*sqrt(S)/n, ranges: {A: [1, 40], R: [0.3, 3], S: [2e-4, 0.01], n: [0.012, 0.05]}}
  dittus_boelter:
    formula: 0.023*k/D*(rho*v*D/mu)**0.8*(cp*mu/k)**0.4
    ranges: {k: [0.15, 0.65], D: [0.01, 0.08], rho: [750, 1100], v: [1, 4], mu: [3e-4, 1.5e-3], cp: [2000, 4200]}
  swamee_jain: {formula: 1.325/log(e/3.7 + 5.74/Re**0.9)**2, ranges: {e: [1e-5, 2e-3], Re: [5e3, 2e5]}}
  ergun:
    formula: 150*mu*L*v*(1 - e)**2/(d**2*e**3) + 1.75*rho*L*v**2*(1 - e)/(d*e**3)
    ranges: {mu: [5e-4, 2e-3], L: [0.5, 3], v: [0.005, 0.05], e: [0.35, 0.55], d: [0.002, 0.008], rho: [800, 1200]}
  cantilever:
    formula: F*L**3/(3*E*I) + w*L**4/(8*E*I)
    ranges: {F: [500, 8000], w: [500, 5000], L: [1, 5], E: [7e10, 2.1e11], I: [2e-6, 2e-5]}
  log_mean_difference: {formula: U*A*(d1 - d2)/log(d1/d2), ranges: {U: [200, 1500], A: [2, 30], d1: [40, 120], d2: [5, 30]}}
  ring_down: {formula: A*exp(-1.7*t)*cos(9.4*t + 0.6), ranges: {A: [0.002, 0.02], t: [0, 2]}}
  series_impedance:
    formula: sqrt(R**2 + (6.2832*f*L - 1/(6.2832*f*C))**2)
    ranges: {R: [20, 200], f: [200, 2000], L: [0.005, 0.04], C: [1e-6, 8e-6]}
  plate_heat_loss:
    formula: A*(h*(Ts - Ta) + 5.67e-8*e*(Ts**4 - Tw**4))
    ranges: {A: [0.2, 3], h: [5, 40], Ts: [400, 650], Ta: [260, 330], e: [0.2, 0.95], Tw: [280, 450]}
  radar_range:
    formula: (P*G**2*l**2*s/(1984.4*1.381e-23*T*B*snr*L))**0.25
    ranges: {P: [1e4, 1e6], G: [300, 5000], l: [0.03, 0.3], s: [0.5, 20], T: [250, 600], B: [5e5, 5e6], snr: [5, 40], L: [1.5, 6]}
  # Economics
  cobb_douglas: {formula: 1.01*A*K**0.27*L**0.68, ranges: {A: [0.8, 2], K: [1e5, 5e6], L: [50, 2000]}}
  constant_elasticity: {formula: 2.3*(0.4*K**-0.6 + 0.6*L**-0.6)**(-1/0.6), ranges: {K: [10, 500], L: [10, 500]}}
  trade_gravity: {formula: 3.1e-9*Yi**0.92*Yj**0.81/D**1.13, ranges: {Yi: [5e10, 3e12], Yj: [5e10, 3e12], D: [400, 9000]}}
  annuity: {formula: P*r/(1 - (1 + r)**-n), ranges: {P: [5e4, 6e5], r: [0.01, 0.12], n: [5, 35]}}
  order_quantity: {formula: sqrt(2*D*S/(i*c)), ranges: {D: [500, 5e4], S: [20, 400], i: [0.08, 0.3], c: [2, 90]}}
  mincer: {formula: exp(1.45 + 0.087*s + 0.041*x - 0.00072*x**2), ranges: {s: [8, 20], x: [0, 45]}}
  dividend_discount: {formula: D*(1 + g)/(r - g), ranges: {D: [0.5, 6], g: [0, 0.05], r: [0.065, 0.14]}}
  logit_share: {formula: 1/(1 + exp(-1.2 + 0.045*p - 0.6*q)), ranges: {p: [10, 120], q: [0, 5]}}
  cost_of_capital:
    formula: (E*(rf + beta*premium) + D*rd*(1 - tax))/(E + D)
    ranges: {E: [1e8, 2e9], D: [1e8, 2e9], rf: [0.005, 0.05], beta: [0.5, 2], premium: [0.03, 0.08], rd: [0.03, 0.1], tax: [0.1, 0.4]}
  seasonal_sales: {formula: 5200 + 34*t + 870*sin(0.5236*t + 1.1) - 1150*log(p), ranges: {t: [0, 48], p: [2, 15]}}
