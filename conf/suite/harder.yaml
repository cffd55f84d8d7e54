# Textbook forms with plausible constants and ranges, chosen by a model.
description: 60 longer applied laws on which frontier was developed
criterion: {measure: r2, threshold: 0.999}
problems:
  redlich_kwong:
    formula: 8.314*T/(v-2.97e-5)-6.46/(sqrt(T)*v*(v+2.97e-5))
    ranges: {T: [310, 600], v: [0.0001, 0.001]}
  toth: {formula: 4.2*0.8*p/(1+(0.8*p)**0.6)**(1/0.6), ranges: {p: [0.05, 30]}}
  sips: {formula: q*(0.3*c)**0.72/(1+(0.3*c)**0.72), ranges: {q: [1, 6], c: [0.1, 40]}}
  dubinin: {formula: 0.45*exp(-(8.314*T*log(1/x)/9000)**2), ranges: {T: [270, 340], x: [0.005, 0.6]}}
  wlf: {formula: -17.44*(T-Tg)/(51.6+T-Tg), ranges: {T: [390, 470], Tg: [340, 380]}}
  vft: {formula: 2.4e-5*exp(570/(T-140)), ranges: {T: [273, 373]}}
  clausius: {formula: P*exp(-H/8.314*(1/T-1/373.15)), ranges: {P: [80000, 120000], H: [30000, 45000], T: [300, 400]}}
  consecutive:
    formula: A*a/(b-a)*(exp(-a*t)-exp(-b*t))
    ranges: {A: [0.5, 2], a: [0.05, 0.3], b: [0.5, 1.5], t: [0.2, 12]}
  margules: {formula: exp((1-x)**2*(1.6+2*(0.8-1.6)*x)), ranges: {x: [0.02, 0.98]}}
  mixing_entropy: {formula: -8.314*n*(x*log(x)+(1-x)*log(1-x)), ranges: {n: [1, 5], x: [0.02, 0.98]}}
  lindemann: {formula: 2e6*M*A/(1+350*M)*exp(-5200/T), ranges: {M: [0.0005, 0.03], A: [0.1, 2], T: [500, 800]}}
  davies: {formula: -0.509*z**2*(sqrt(I)/(1+sqrt(I))-0.3*I), ranges: {z: [1, 3], I: [0.001, 0.5]}}
  einstein_heat: {formula: 24.94*(310/T)**2*exp(310/T)/(exp(310/T)-1)**2, ranges: {T: [40, 500]}}
  weak_acid: {formula: (sqrt(K**2+4*K*c)-K)/2, ranges: {K: [0.001, 0.05], c: [0.005, 0.3]}}
  ping_pong: {formula: 14*E*a*b/(0.8*b+2.3*a+a*b), ranges: {E: [0.1, 2], a: [0.1, 8], b: [0.2, 15]}}
  ph_activity: {formula: V/(1+10**(5.2-pH)+10**(pH-8.4)), ranges: {V: [1, 10], pH: [3, 11]}}
  briere: {formula: 0.00021*T*(T-11)*sqrt(38-T), ranges: {T: [12, 37]}}
  richards: {formula: 85/(1+6*exp(-0.4*t))**1.7, ranges: {t: [0, 20]}}
  hh_alpha: {formula: 0.01*(V+55)/(1-exp(-(V+55)/10)), ranges: {V: [-100, 40]}}
  sodium_current:
    formula: 120*m**3*h*(V-50)+36*n**4*(V+77)+0.3*(V+54.4)
    ranges: {m: [0.05, 0.9], h: [0.1, 0.8], n: [0.3, 0.8], V: [-80, 40]}
  allee: {formula: r*N*(N/40-1)*(1-N/K), ranges: {r: [0.1, 0.8], N: [5, 400], K: [250, 500]}}
  hassell: {formula: 6.5*N/(1+0.02*N)**2.3, ranges: {N: [1, 400]}}
  gompertz_makeham: {formula: 0.0005+3e-5*exp(0.094*a), ranges: {a: [10, 70]}}
  repressor: {formula: 2+45/(1+(R/12)**2.4)-0.3*m, ranges: {R: [1, 50], m: [1, 60]}}
  monod_two: {formula: 0.8*X*S/(2.5+S)*O/(0.3+O)-0.05*X, ranges: {X: [0.5, 8], S: [0.2, 20], O: [0.05, 4]}}
  circadian: {formula: 12+7*cos(0.2618*t-2.1)+2.5*cos(0.5236*t+0.6), ranges: {t: [0, 72]}}
  wood_lactation: {formula: a*t**0.24*exp(-0.0036*t), ranges: {a: [10, 22], t: [3, 305]}}
  infusion: {formula: R/CL*(1-exp(-CL*t/V)), ranges: {R: [10, 100], CL: [2, 10], V: [20, 70], t: [0.5, 24]}}
  weibull_pdf: {formula: 2.2/c*(v/c)**1.2*exp(-(v/c)**2.2), ranges: {c: [5, 10], v: [0.5, 18]}}
  lognormal: {formula: exp(-(log(d)-1.8)**2/0.72)/(1.504*d), ranges: {d: [0.8, 25]}}
  gnielinski:
    formula: f/8*(Re-1000)*Pr/(1+12.7*sqrt(f/8)*(Pr**(2/3)-1))
    ranges: {f: [0.015, 0.045], Re: [4000, 100000], Pr: [0.7, 12]}
  haaland: {formula: -1.8*log10((e/3.7)**1.11+6.9/Re), ranges: {e: [0.00001, 0.003], Re: [4000, 200000]}}
  drag_sphere: {formula: 24/Re*(1+0.15*Re**0.687), ranges: {Re: [1, 800]}}
  coffin_manson: {formula: 0.0045*N**-0.09+0.35*N**-0.56, ranges: {N: [10, 20000]}}
  ramberg: {formula: s/E+0.002*(s/y)**7.3, ranges: {s: [50, 330], E: [65000, 210000], y: [270, 350]}}
  nozzle: {formula: sqrt(7*287*T*(1-(p/P)**0.2857)), ranges: {T: [280, 900], p: [50000, 100000], P: [150000, 900000]}}
  barometric: {formula: 101325*(1-0.0065*h/T)**5.256, ranges: {h: [0, 11000], T: [265, 310]}}
  orifice:
    formula: 0.61*0.7854*d**2*sqrt(2*dp/(rho*(1-(d/D)**4)))
    ranges: {d: [0.03, 0.08], D: [0.1, 0.15], dp: [1000, 50000], rho: [700, 1200]}
  mosfet:
    formula: 0.5*k*W/L*(Vg-0.7)**2*(1+0.05*Vd)
    ranges: {k: [0.00005, 0.0002], W: [1, 20], L: [0.5, 2], Vg: [1, 3.3], Vd: [1, 10]}
  wind_turbine: {formula: 0.22*(116/l-0.4*b-5)*exp(-12.5/l), ranges: {l: [2, 13], b: [0, 12]}}
  pacejka: {formula: F*sin(1.9*arctan(10*s)), ranges: {F: [2000, 6000], s: [0.005, 0.5]}}
  wave_speed: {formula: sqrt(9.81*L/6.2832*tanh(6.2832*h/L)), ranges: {L: [10, 200], h: [2, 40]}}
  slope_safety:
    formula: c/(g*z*sin(b)*cos(b))+tan(f)/tan(b)
    ranges: {c: [2, 25], g: [16, 21], z: [1, 6], b: [0.2, 0.8], f: [0.3, 0.7]}
  radiation_plates:
    formula: 5.67e-8*A*(a**4-b**4)/(1/e+1/f-1)
    ranges: {A: [0.5, 4], a: [500, 900], b: [280, 450], e: [0.2, 0.9], f: [0.2, 0.9]}
  solar_cell: {formula: 0.008*G-2e-9*exp(V/0.0285)-V/12, ranges: {G: [100, 1000], V: [0.3, 0.62]}}
  hata:
    formula: 69.55+26.16*log10(f)-13.82*log10(h)+(44.9-6.55*log10(h))*log10(d)
    ranges: {f: [150, 1500], h: [30, 200], d: [1, 20]}
  thermal_wave: {formula: 10+12*exp(-z/2.2)*sin(0.0172*t-z/2.2), ranges: {z: [0, 5], t: [0, 730]}}
  bond_price: {formula: C*(1-(1+y)**(-n))/y+1000*(1+y)**(-n), ranges: {C: [10, 90], y: [0.01, 0.12], n: [1, 30]}}
  nelson_siegel:
    formula: 0.05-0.02*(1-exp(-t/2.5))/(t/2.5)+0.03*((1-exp(-t/2.5))/(t/2.5)-exp(-t/2.5))
    ranges: {t: [0.1, 20]}
  crra: {formula: 0.96**t*(c**-1.5-1)/-1.5, ranges: {t: [0, 30], c: [0.4, 4]}}
  translog: {formula: exp(0.5+0.3*log(K)+0.6*log(L)+0.04*log(K)*log(L)), ranges: {K: [2, 200], L: [2, 100]}}
  prelec: {formula: x**0.88*exp(-(-log(p))**0.65), ranges: {x: [5, 200], p: [0.01, 0.98]}}
  probability_weight: {formula: p**0.61/(p**0.61+(1-p)**0.61)**(1/0.61), ranges: {p: [0.01, 0.99]}}
  cournot: {formula: (a-c)**2/(b*(n+1)**2)-F, ranges: {a: [80, 150], c: [10, 50], b: [0.5, 2], n: [1, 8], F: [0, 100]}}
  market_share:
    formula: exp(-0.4*p+0.8*q)/(exp(-0.4*p+0.8*q)+exp(-0.4*r))
    ranges: {p: [2, 10], q: [0, 3], r: [2, 10]}
  multiplier:
    formula: (a+I+G-c*T)/(1-c*(1-t)+m)
    ranges: {a: [100, 400], I: [200, 600], G: [200, 700], c: [0.5, 0.9], T: [100, 500], t: [0.1, 0.4], m: [0.05, 0.3]}
  future_value:
    formula: P*(1+r/12)**(12*t)+M*((1+r/12)**(12*t)-1)/(r/12)
    ranges: {P: [1000, 50000], r: [0.01, 0.1], t: [1, 30], M: [50, 800]}
  matching: {formula: u*v/(u**1.27+v**1.27)**(1/1.27), ranges: {u: [2, 12], v: [1, 9]}}
  queue_wait: {formula: (a**2+s**2)/2*t*r/(1-r), ranges: {a: [0.3, 1.6], s: [0.2, 1.5], t: [1, 12], r: [0.2, 0.9]}}
  ces_three:
    formula: A*(0.3*K**0.4+0.5*L**0.4+0.2*E**0.4)**2.25
    ranges: {A: [0.8, 2], K: [10, 400], L: [10, 300], E: [5, 150]}
