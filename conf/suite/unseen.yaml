# Textbook forms with plausible constants and ranges, chosen by a model. They measure how well a method carries
# over to new laws, so no method may be tuned on them. Tuning uses the suite `development`.
description: 40 laws of chemistry, biology, engineering and economics, kept out of tuning
criterion: {measure: r2, threshold: 0.999}
problems:
  # Chemistry
  competitive_langmuir: {formula: 2.4*a/(1 + 2.4*a + 0.65*b), ranges: {a: [0.02, 3], b: [0.1, 10]}}
  rate_law: {formula: 7.5e5*exp(-4800/T)*a**1.5*b**0.7, ranges: {T: [320, 420], a: [0.1, 2], b: [0.05, 1.5]}}
  beer_lambert:
    formula: I0*exp(-l*(1450*c1 + 620*c2))
    ranges: {I0: [50, 200], l: [0.2, 2], c1: [1e-5, 0.0008], c2: [0.0001, 0.002]}
  eyring: {formula: 2.084e10*T*exp(-H/(8.314*T)), ranges: {T: [290, 360], H: [70000, 80000]}}
  henderson: {formula: pK + log10(base/acid), ranges: {pK: [3, 9], base: [0.01, 1], acid: [0.01, 1]}}
  second_order_decay: {formula: c/(1 + 0.34*c*t), ranges: {c: [0.2, 3], t: [0, 30]}}
  van_deemter: {formula: 1.6*d + 2.1*D/u + 0.09*d**2*u/D, ranges: {d: [2, 10], D: [0.5, 3], u: [0.3, 6]}}
  avrami: {formula: 1 - exp(-0.0021*t**2.6), ranges: {t: [0.5, 22]}}
  kohlrausch: {formula: c*(126.4 - 88.5*sqrt(c)), ranges: {c: [0.001, 0.2]}}
  tafel_with_resistance: {formula: 1.23 + 0.052*log(j/0.0003) + j*R, ranges: {j: [0.01, 2], R: [0.05, 0.3]}}
  # Biology
  kleiber: {formula: 3.39*M**0.734, ranges: {M: [0.02, 600]}}
  body_surface: {formula: 0.007184*W**0.425*H**0.725, ranges: {W: [10, 130], H: [80, 200]}}
  holling_three: {formula: 0.07*N**2*P/(1 + 0.0126*N**2), ranges: {N: [1, 40], P: [1, 12]}}
  beddington: {formula: 1.8*N*P/(1 + 0.25*N + 0.6*P), ranges: {N: [1, 60], P: [0.5, 15]}}
  cell_survival: {formula: exp(-m*(0.21*d + 0.034*d**2)), ranges: {m: [1, 4], d: [0.2, 4]}}
  photoinhibition: {formula: Pm*L/210*exp(1 - L/210), ranges: {Pm: [2, 15], L: [10, 1200]}}
  creatinine_clearance: {formula: (140 - age)*W/(72*S), ranges: {age: [20, 90], W: [45, 120], S: [0.6, 4]}}
  drug_accumulation: {formula: D/(V*(1 - exp(-0.087*tau))), ranges: {D: [100, 800], V: [20, 70], tau: [4, 24]}}
  temperature_size: {formula: 0.013*M**0.81*exp(0.069*T)*(1 + 0.9*U), ranges: {M: [5, 900], T: [4, 28], U: [0.1, 2.5]}}
  blood_resistance: {formula: 8*(1 + 2.5*h + 7.3*h**2)*L/(pi*r**4), ranges: {h: [0.25, 0.6], L: [1, 8], r: [0.8, 1.6]}}
  # Engineering
  manning: {formula: A*R**(2/3)*sqrt(S)/n, ranges: {A: [1, 40], R: [0.3, 3], S: [0.0002, 0.01], n: [0.012, 0.05]}}
  cantilever:
    formula: F*L**3/(3*E*I) + w*L**4/(8*E*I)
    ranges: {F: [500, 8000], w: [500, 5000], L: [1, 5], E: [7e10, 2.1e11], I: [2e-6, 2e-5]}
  radar_range:
    formula: (P*G**2*l**2*s/(1984.4*1.381e-23*T*B*snr*L))**0.25
    ranges: {P: [10000, 1e6], G: [300, 5000], l: [0.03, 0.3], s: [0.5, 20], T: [250, 600], B: [500000, 5e6], snr: [5, 40], L: [1.5, 6]}
  hazen_williams:
    formula: 10.67*L*Q**1.852/(C**1.852*d**4.87)
    ranges: {L: [50, 900], Q: [0.02, 0.1], C: [90, 150], d: [0.2, 0.35]}
  channel_capacity: {formula: B*log2(1 + P/(4e-21*B)), ranges: {B: [1e6, 4e7], P: [1e-14, 2e-12]}}
  low_pass_gain:
    formula: V/sqrt(1 + (6.2832*f*R*C)**2)
    ranges: {V: [1, 12], f: [20, 3000], R: [500, 5000], C: [2e-8, 2e-7]}
  von_mises: {formula: sqrt(sx**2 - sx*sy + sy**2 + 3*tau**2), ranges: {sx: [2e7, 2e8], sy: [-1e8, 1e8], tau: [0, 9e7]}}
  isentropic_pressure: {formula: p*(1 + 0.2*M**2)**3.5, ranges: {p: [20000, 100000], M: [0.1, 2.2]}}
  belt_friction:
    formula: T*(exp(mu*angle) - 1)*v
    ranges: {T: [100, 900], mu: [0.15, 0.5], angle: [1.5, 4.5], v: [2, 25]}
  vehicle_power:
    formula: v*(0.6125*Cd*A*v**2 + 9.81*m*(0.012 + slope))
    ranges: {v: [8, 38], Cd: [0.24, 0.45], A: [1.9, 3.1], m: [900, 2400], slope: [0, 0.06]}
  # Economics
  trade_gravity:
    formula: 3.1e-9*Yi**0.92*Yj**0.81/D**1.13
    ranges: {Yi: [5e10, 3e12], Yj: [5e10, 3e12], D: [400, 9000]}
  dividend_discount: {formula: D*(1 + g)/(r - g), ranges: {D: [0.5, 6], g: [0, 0.05], r: [0.065, 0.14]}}
  cost_of_capital:
    formula: (E*(rf + beta*premium) + D*rd*(1 - tax))/(E + D)
    ranges: {E: [1e8, 2e9], D: [1e8, 2e9], rf: [0.005, 0.05], beta: [0.5, 2], premium: [0.03, 0.08], rd: [0.03, 0.1], tax: [0.1, 0.4]}
  seasonal_sales: {formula: 5200 + 34*t + 870*sin(0.5236*t + 1.1) - 1150*log(p), ranges: {t: [0, 48], p: [2, 15]}}
  solow_steady_state: {formula: (s/(g + n + 0.05))**1.49, ranges: {s: [0.1, 0.4], g: [0, 0.04], n: [0, 0.03]}}
  bass_adoption: {formula: m*(1 - exp(-0.41*t))/(1 + 12.7*exp(-0.41*t)), ranges: {m: [10000, 90000], t: [0.5, 16]}}
  phillips: {formula: -0.9 + 9.638*u**-1.394 + 0.6*e, ranges: {u: [1, 11], e: [0, 6]}}
  learning_curve: {formula: 42 + c*q**-0.322, ranges: {c: [200, 900], q: [1, 400]}}
  portfolio_variance:
    formula: w**2*a**2 + (1 - w)**2*b**2 + 0.7*w*(1 - w)*a*b
    ranges: {w: [0, 1], a: [0.08, 0.35], b: [0.03, 0.2]}
  congested_travel: {formula: t*(1 + 0.15*(v/c)**4), ranges: {t: [5, 40], v: [300, 2600], c: [1400, 2200]}}
