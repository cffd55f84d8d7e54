# Textbook forms with plausible constants and ranges, chosen by a model.
description: 60 applied laws on which frontier was developed
criterion: {measure: r2, threshold: 0.999}
problems:
  arrhenius: {formula: 3.2e9*exp(-62000/(8.314*T)), ranges: {T: [280, 420]}}
  arrhenius_three_inputs: {formula: A*exp(-E/(8.314*T)), ranges: {A: [1e8, 1e9], E: [40000, 60000], T: [300, 500]}}
  modified_arrhenius: {formula: 2.1e4*T**1.4*exp(-3100/T), ranges: {T: [400, 1500]}}
  antoine: {formula: 10**(8.07-1730.6/(233.4+T)), ranges: {T: [1, 100]}}
  inhibited_enzyme: {formula: V*S/(0.4*(1+I/0.02)+S), ranges: {V: [1, 10], S: [0.05, 5], I: [0, 0.1]}}
  haldane: {formula: 0.6*S/(12+S+S**2/150), ranges: {S: [1, 400]}}
  hill: {formula: 0.95*L**2.8/(26**2.8+L**2.8), ranges: {L: [1, 100]}}
  dose_response: {formula: 5+90/(1+(c/3e-7)**1.3), ranges: {c: [1e-8, 3e-6]}}
  gompertz: {formula: 120*exp(-4.5*exp(-0.23*t)), ranges: {t: [0, 30]}}
  bertalanffy: {formula: W*(1-exp(-0.21*(t+0.6)))**3, ranges: {W: [2, 12], t: [0.5, 15]}}
  ricker: {formula: 3.4*S*exp(-0.0021*S), ranges: {S: [10, 2000]}}
  bateman: {formula: D*0.083*(exp(-0.17*t)-exp(-1.3*t)), ranges: {D: [50, 500], t: [0.1, 24]}}
  two_compartments: {formula: 40*exp(-1.9*t)+11*exp(-0.12*t), ranges: {t: [0, 12]}}
  constant_elasticity: {formula: 1.3*(0.35*K**-0.6+0.65*L**-0.6)**(-1/0.6), ranges: {K: [10, 500], L: [10, 300]}}
  cobb_douglas: {formula: 2.1*K**0.31*L**0.62*exp(0.018*t), ranges: {K: [100, 5000], L: [50, 900], t: [0, 40]}}
  annuity: {formula: P*r/(1-(1+r)**(-n)), ranges: {P: [10000, 500000], r: [0.01, 0.12], n: [5, 30]}}
  compound_interest: {formula: P*(1+r)**t, ranges: {P: [100, 10000], r: [0.01, 0.15], t: [1, 30]}}
  order_quantity: {formula: sqrt(2*D*S*h*b/(h+b)), ranges: {D: [500, 20000], S: [10, 200], h: [0.5, 8], b: [1, 20]}}
  logit: {formula: 1/(1+exp(2.1+0.08*p-0.00006*y)), ranges: {p: [5, 60], y: [20000, 120000]}}
  mincer: {formula: exp(1.2+0.09*s+0.05*x-0.0008*x**2), ranges: {s: [6, 20], x: [0, 40]}}
  van_der_waals: {formula: 8.314*T/(v-4.27e-5)-0.364/v**2, ranges: {T: [310, 500], v: [0.0001, 0.001]}}
  nernst:
    formula: E0-8.617e-5*T/z*log(r/o)
    ranges: {E0: [-0.3, 0.3], T: [273, 350], z: [1, 3], r: [0.001, 1], o: [0.001, 1]}
  debye_huckel: {formula: -0.509*z**2*sqrt(I)/(1+0.328*a*sqrt(I)), ranges: {z: [1, 3], I: [0.001, 0.5], a: [3, 9]}}
  butler_volmer:
    formula: j*(exp(0.4*11605*e/T)-exp(-0.6*11605*e/T))
    ranges: {j: [0.0001, 0.001], e: [-0.1, 0.1], T: [280, 350]}
  lennard_jones: {formula: 6.6e-21*((3.4e-10/r)**12-(3.4e-10/r)**6), ranges: {r: [3.2e-10, 7e-10]}}
  morse: {formula: 4.7*(1-exp(-1.94*(r-0.74)))**2, ranges: {r: [0.4, 3]}}
  bet_isotherm: {formula: v*80*x/((1-x)*(1+79*x)), ranges: {v: [1, 5], x: [0.01, 0.7]}}
  langmuir_hinshelwood: {formula: 3.5*a*b/(1+2.2*a+0.7*b)**2, ranges: {a: [0.05, 4], b: [0.05, 6]}}
  sutherland: {formula: 1.458e-6*T**1.5/(T+110.4), ranges: {T: [100, 1500]}}
  swamee_jain:
    formula: 0.25/log10(e/(3.7*D)+5.74/Re**0.9)**2
    ranges: {e: [1e-5, 0.001], D: [0.05, 0.5], Re: [5000, 200000]}
  ergun:
    formula: 150*mu*(1-e)**2*v/(e**3*d**2)+1.75*rho*(1-e)*v**2/(e**3*d)
    ranges: {mu: [0.0005, 0.002], e: [0.3, 0.6], v: [0.005, 0.05], d: [0.001, 0.005], rho: [800, 1200]}
  log_mean_difference: {formula: U*A*(a-b)/log(a/b), ranges: {U: [100, 900], A: [1, 20], a: [40, 120], b: [5, 35]}}
  series_current:
    formula: V/sqrt(R**2+(w*L-1/(w*C))**2)
    ranges: {V: [5, 24], R: [20, 200], w: [500, 3000], L: [0.02, 0.2], C: [2e-6, 2e-5]}
  ring_down: {formula: A*exp(-0.35*t)*cos(4.2*t+0.7), ranges: {A: [0.5, 3], t: [0, 8]}}
  fin_efficiency:
    formula: tanh(L*sqrt(2*h/(k*t)))/(L*sqrt(2*h/(k*t)))
    ranges: {L: [0.02, 0.1], h: [20, 200], k: [20, 200], t: [0.001, 0.004]}
  ranz_marshall: {formula: 2+0.6*Re**0.5*Pr**0.333, ranges: {Re: [1, 1000], Pr: [0.6, 10]}}
  dittus_boelter:
    formula: 0.023*k/D*(rho*v*D/mu)**0.8*(c*mu/k)**0.4
    ranges: {k: [0.1, 0.7], D: [0.01, 0.1], rho: [700, 1200], v: [0.5, 4], mu: [0.0003, 0.003], c: [2000, 4200]}
  cooling: {formula: Ta+(T0-Ta)*exp(-h*t/850), ranges: {Ta: [5, 30], T0: [60, 95], h: [2, 12], t: [0, 400]}}
  diode: {formula: 1e-12*(exp(11605*V/(1.6*T))-1), ranges: {V: [0.02, 0.2], T: [280, 350]}}
  pipe_heat_loss:
    formula: 2*pi*L*(a-b)/(log(r2/r1)/k+1/(h*r2))
    ranges: {L: [1, 10], a: [350, 500], b: [270, 310], r2: [0.06, 0.12], r1: [0.02, 0.05], k: [0.1, 1], h: [5, 30]}
  plate_heat_loss:
    formula: 5.67e-8*e*A*(T**4-S**4)+h*A*(T-S)
    ranges: {e: [0.2, 0.9], A: [0.5, 3], T: [350, 700], S: [260, 310], h: [5, 25]}
  gaussian_peak: {formula: H*exp(-(x-520)**2/(2*s**2)), ranges: {H: [0.2, 2], x: [470, 570], s: [15, 40]}}
  lorentzian_peak: {formula: 3.1/(1+((f-1650)/24)**2)+0.2, ranges: {f: [1500, 1800]}}
  seasons: {formula: 14+9*sin(2*pi*d/365-1.9)-0.0065*h, ranges: {d: [0, 730], h: [0, 2000]}}
  q10: {formula: 0.4*M**0.75*2.3**((T-20)/10), ranges: {M: [1, 500], T: [5, 35]}}
  rocket: {formula: 9.81*I*log(1+p/m)-9.81*t, ranges: {I: [250, 450], p: [1000, 10000], m: [500, 2000], t: [30, 150]}}
  steinhart_hart: {formula: 1/(1.1e-3+2.4e-4*log(R)+9e-8*log(R)**3), ranges: {R: [500, 100000]}}
  exchanger_effectiveness: {formula: (1-exp(-N*(1-C)))/(1-C*exp(-N*(1-C))), ranges: {N: [0.2, 5], C: [0.1, 0.75]}}
  herschel_bulkley: {formula: 12+3.4*g**0.46, ranges: {g: [0.5, 300]}}
  carreau: {formula: 50*(1+(2.3*g)**2)**(-0.31), ranges: {g: [0.01, 10]}}
  infections:
    formula: b*S*I/N-g*I
    ranges: {b: [0.1, 0.9], S: [100, 9000], I: [1, 900], N: [10000, 20000], g: [0.05, 0.3]}
  logistic: {formula: K/(1+(K/N-1)*exp(-r*t)), ranges: {K: [500, 2000], N: [10, 100], r: [0.1, 0.5], t: [0, 30]}}
  taylor: {formula: p+2+0.5*(p-2)+0.5*100*(y-q)/q, ranges: {p: [0, 8], y: [950, 1050], q: [970, 1030]}}
  transmissibility: {formula: sqrt((1+(2*z*r)**2)/((1-r**2)**2+(2*z*r)**2)), ranges: {z: [0.1, 0.7], r: [0.1, 3]}}
  goldman: {formula: 0.0267*log((K+0.04*N)/(k+0.04*n)), ranges: {K: [2, 20], N: [100, 160], k: [100, 160], n: [5, 90]}}
  magnus: {formula: h*6.11*exp(17.27*T/(T+237.3)), ranges: {h: [0.2, 1], T: [-10, 45]}}
  projectile: {formula: v**2*sin(2*a*pi/180)/9.81, ranges: {v: [5, 60], a: [5, 85]}}
  johnson_cook: {formula: (350+275*e**0.36)*(1+0.022*log(r)), ranges: {e: [0.01, 0.8], r: [0.01, 1000]}}
  freundlich: {formula: 2.3*c**0.42, ranges: {c: [0.1, 50], u: [1, 9], v: [-3, 3], w: [100, 900]}}
  room_sound:
    formula: 10*log10(W/1e-12)+10*log10(1/(4*pi*r**2)+4/R)
    ranges: {W: [0.0001, 0.01], r: [0.5, 8], R: [20, 400]}
