# Formulas and ranges from Udrescu and Tegmark, "AI Feynman" (2020), who took them from the Feynman Lectures.
description: 100 physics equations with 1 to 9 inputs
criterion: {measure: r2, threshold: 0.999}
problems:
  I.6.2a:
    formula: exp(-theta**2/2)/sqrt(2*pi)
    ranges: {theta: [1, 3]}
  I.6.2:
    formula: exp(-(theta/sigma)**2/2)/(sqrt(2*pi)*sigma)
    ranges: {sigma: [1, 3], theta: [1, 3]}
  I.6.2b:
    formula: exp(-((theta-theta1)/sigma)**2/2)/(sqrt(2*pi)*sigma)
    ranges: {sigma: [1, 3], theta: [1, 3], theta1: [1, 3]}
  I.8.14:
    formula: sqrt((x2-x1)**2+(y2-y1)**2)
    ranges: {x1: [1, 5], x2: [1, 5], y1: [1, 5], y2: [1, 5]}
  I.9.18:
    formula: G*m1*m2/((x2-x1)**2+(y2-y1)**2+(z2-z1)**2)
    ranges: {m1: [1, 2], m2: [1, 2], G: [1, 2], x1: [3, 4], x2: [1, 2], y1: [3, 4], y2: [1, 2], z1: [3, 4], z2: [1, 2]}
  I.10.7:
    formula: m_0/sqrt(1-v**2/c**2)
    ranges: {m_0: [1, 5], v: [1, 2], c: [3, 10]}
  I.11.19:
    formula: x1*y1+x2*y2+x3*y3
    ranges: {x1: [1, 5], x2: [1, 5], x3: [1, 5], y1: [1, 5], y2: [1, 5], y3: [1, 5]}
  I.12.1:
    formula: mu*Nn
    ranges: {mu: [1, 5], Nn: [1, 5]}
  I.12.2:
    formula: q1*q2*r/(4*pi*epsilon*r**3)
    ranges: {q1: [1, 5], q2: [1, 5], epsilon: [1, 5], r: [1, 5]}
  I.12.4:
    formula: q1*r/(4*pi*epsilon*r**3)
    ranges: {q1: [1, 5], epsilon: [1, 5], r: [1, 5]}
  I.12.5:
    formula: q2*Ef
    ranges: {q2: [1, 5], Ef: [1, 5]}
  I.12.11:
    formula: q*(Ef+B*v*sin(theta))
    ranges: {q: [1, 5], Ef: [1, 5], B: [1, 5], v: [1, 5], theta: [1, 5]}
  I.13.4:
    formula: 1/2*m*(v**2+u**2+w**2)
    ranges: {m: [1, 5], v: [1, 5], u: [1, 5], w: [1, 5]}
  I.13.12:
    formula: G*m1*m2*(1/r2-1/r1)
    ranges: {m1: [1, 5], m2: [1, 5], r1: [1, 5], r2: [1, 5], G: [1, 5]}
  I.14.3:
    formula: m*g*z
    ranges: {m: [1, 5], g: [1, 5], z: [1, 5]}
  I.14.4:
    formula: 1/2*k_spring*x**2
    ranges: {k_spring: [1, 5], x: [1, 5]}
  I.15.3x:
    formula: (x-u*t)/sqrt(1-u**2/c**2)
    ranges: {x: [5, 10], u: [1, 2], c: [3, 20], t: [1, 2]}
  I.15.3t:
    formula: (t-u*x/c**2)/sqrt(1-u**2/c**2)
    ranges: {x: [1, 5], c: [3, 10], u: [1, 2], t: [1, 5]}
  I.15.1:
    formula: m_0*v/sqrt(1-v**2/c**2)
    ranges: {m_0: [1, 5], v: [1, 2], c: [3, 10]}
  I.16.6:
    formula: (u+v)/(1+u*v/c**2)
    ranges: {c: [1, 5], v: [1, 5], u: [1, 5]}
  I.18.4:
    formula: (m1*r1+m2*r2)/(m1+m2)
    ranges: {m1: [1, 5], m2: [1, 5], r1: [1, 5], r2: [1, 5]}
  I.18.12:
    formula: r*F*sin(theta)
    ranges: {r: [1, 5], F: [1, 5], theta: [0, 5]}
  I.18.14:
    formula: m*r*v*sin(theta)
    ranges: {m: [1, 5], r: [1, 5], v: [1, 5], theta: [1, 5]}
  I.24.6:
    formula: 1/2*m*(omega**2+omega_0**2)*1/2*x**2
    ranges: {m: [1, 3], omega: [1, 3], omega_0: [1, 3], x: [1, 3]}
  I.25.13:
    formula: q/C
    ranges: {q: [1, 5], C: [1, 5]}
  I.26.2:
    formula: arcsin(n*sin(theta2))
    ranges: {n: [0, 1], theta2: [1, 5]}
  I.27.6:
    formula: 1/(1/d1+n/d2)
    ranges: {d1: [1, 5], d2: [1, 5], n: [1, 5]}
  I.29.4:
    formula: omega/c
    ranges: {omega: [1, 10], c: [1, 10]}
  I.29.16:
    formula: sqrt(x1**2+x2**2-2*x1*x2*cos(theta1-theta2))
    ranges: {x1: [1, 5], x2: [1, 5], theta1: [1, 5], theta2: [1, 5]}
  I.30.3:
    formula: Int_0*sin(n*theta/2)**2/sin(theta/2)**2
    ranges: {Int_0: [1, 5], theta: [1, 5], n: [1, 5]}
  I.30.5:
    formula: arcsin(lambd/(n*d))
    ranges: {lambd: [1, 2], d: [2, 5], n: [1, 5]}
  I.32.5:
    formula: q**2*a**2/(6*pi*epsilon*c**3)
    ranges: {q: [1, 5], a: [1, 5], epsilon: [1, 5], c: [1, 5]}
  I.32.17:
    formula: (1/2*epsilon*c*Ef**2)*(8*pi*r**2/3)*(omega**4/(omega**2-omega_0**2)**2)
    ranges: {epsilon: [1, 2], c: [1, 2], Ef: [1, 2], r: [1, 2], omega: [1, 2], omega_0: [3, 5]}
  I.34.8:
    formula: q*v*B/p
    ranges: {q: [1, 5], v: [1, 5], B: [1, 5], p: [1, 5]}
  I.34.1:
    formula: omega_0/(1-v/c)
    ranges: {c: [3, 10], v: [1, 2], omega_0: [1, 5]}
  I.34.14:
    formula: (1+v/c)/sqrt(1-v**2/c**2)*omega_0
    ranges: {c: [3, 10], v: [1, 2], omega_0: [1, 5]}
  I.34.27:
    formula: (h/(2*pi))*omega
    ranges: {omega: [1, 5], h: [1, 5]}
  I.37.4:
    formula: I1+I2+2*sqrt(I1*I2)*cos(delta)
    ranges: {I1: [1, 5], I2: [1, 5], delta: [1, 5]}
  I.38.12:
    formula: 4*pi*epsilon*(h/(2*pi))**2/(m*q**2)
    ranges: {m: [1, 5], q: [1, 5], h: [1, 5], epsilon: [1, 5]}
  I.39.1:
    formula: 3/2*pr*V
    ranges: {pr: [1, 5], V: [1, 5]}
  I.39.11:
    formula: 1/(gamma-1)*pr*V
    ranges: {gamma: [2, 5], pr: [1, 5], V: [1, 5]}
  I.39.22:
    formula: n*kb*T/V
    ranges: {n: [1, 5], T: [1, 5], V: [1, 5], kb: [1, 5]}
  I.40.1:
    formula: n_0*exp(-m*g*x/(kb*T))
    ranges: {n_0: [1, 5], m: [1, 5], x: [1, 5], T: [1, 5], g: [1, 5], kb: [1, 5]}
  I.41.16:
    formula: h/(2*pi)*omega**3/(pi**2*c**2*(exp((h/(2*pi))*omega/(kb*T))-1))
    ranges: {omega: [1, 5], T: [1, 5], h: [1, 5], kb: [1, 5], c: [1, 5]}
  I.43.16:
    formula: mu_drift*q*Volt/d
    ranges: {mu_drift: [1, 5], q: [1, 5], Volt: [1, 5], d: [1, 5]}
  I.43.31:
    formula: mob*kb*T
    ranges: {mob: [1, 5], T: [1, 5], kb: [1, 5]}
  I.43.43:
    formula: 1/(gamma-1)*kb*v/A
    ranges: {gamma: [2, 5], kb: [1, 5], A: [1, 5], v: [1, 5]}
  I.44.4:
    formula: n*kb*T*log(V2/V1)
    ranges: {n: [1, 5], kb: [1, 5], T: [1, 5], V1: [1, 5], V2: [1, 5]}
  I.47.23:
    formula: sqrt(gamma*pr/rho)
    ranges: {gamma: [1, 5], pr: [1, 5], rho: [1, 5]}
  I.48.2:
    formula: m*c**2/sqrt(1-v**2/c**2)
    ranges: {m: [1, 5], v: [1, 2], c: [3, 10]}
  I.50.26:
    formula: x1*(cos(omega*t)+alpha*cos(omega*t)**2)
    ranges: {x1: [1, 3], omega: [1, 3], t: [1, 3], alpha: [1, 3]}
  II.2.42:
    formula: kappa*(T2-T1)*A/d
    ranges: {kappa: [1, 5], T1: [1, 5], T2: [1, 5], A: [1, 5], d: [1, 5]}
  II.3.24:
    formula: Pwr/(4*pi*r**2)
    ranges: {Pwr: [1, 5], r: [1, 5]}
  II.4.23:
    formula: q/(4*pi*epsilon*r)
    ranges: {q: [1, 5], epsilon: [1, 5], r: [1, 5]}
  II.6.11:
    formula: 1/(4*pi*epsilon)*p_d*cos(theta)/r**2
    ranges: {epsilon: [1, 3], p_d: [1, 3], theta: [1, 3], r: [1, 3]}
  II.6.15a:
    formula: p_d/(4*pi*epsilon)*3*z/r**5*sqrt(x**2+y**2)
    ranges: {epsilon: [1, 3], p_d: [1, 3], r: [1, 3], x: [1, 3], y: [1, 3], z: [1, 3]}
  II.6.15b:
    formula: p_d/(4*pi*epsilon)*3*cos(theta)*sin(theta)/r**3
    ranges: {epsilon: [1, 3], p_d: [1, 3], theta: [1, 3], r: [1, 3]}
  II.8.7:
    formula: 3/5*q**2/(4*pi*epsilon*d)
    ranges: {q: [1, 5], epsilon: [1, 5], d: [1, 5]}
  II.8.31:
    formula: epsilon*Ef**2/2
    ranges: {epsilon: [1, 5], Ef: [1, 5]}
  II.10.9:
    formula: sigma_den/epsilon*1/(1+chi)
    ranges: {sigma_den: [1, 5], epsilon: [1, 5], chi: [1, 5]}
  II.11.3:
    formula: q*Ef/(m*(omega_0**2-omega**2))
    ranges: {q: [1, 3], Ef: [1, 3], m: [1, 3], omega_0: [3, 5], omega: [1, 2]}
  II.11.17:
    formula: n_0*(1+p_d*Ef*cos(theta)/(kb*T))
    ranges: {n_0: [1, 3], kb: [1, 3], T: [1, 3], theta: [1, 3], p_d: [1, 3], Ef: [1, 3]}
  II.11.20:
    formula: n_rho*p_d**2*Ef/(3*kb*T)
    ranges: {n_rho: [1, 5], p_d: [1, 5], Ef: [1, 5], kb: [1, 5], T: [1, 5]}
  II.11.27:
    formula: n*alpha/(1-(n*alpha/3))*epsilon*Ef
    ranges: {n: [0, 1], alpha: [0, 1], epsilon: [1, 2], Ef: [1, 2]}
  II.11.28:
    formula: 1+n*alpha/(1-(n*alpha/3))
    ranges: {n: [0, 1], alpha: [0, 1]}
  II.13.17:
    formula: 1/(4*pi*epsilon*c**2)*2*I/r
    ranges: {epsilon: [1, 5], c: [1, 5], I: [1, 5], r: [1, 5]}
  II.13.23:
    formula: rho_c_0/sqrt(1-v**2/c**2)
    ranges: {rho_c_0: [1, 5], v: [1, 2], c: [3, 10]}
  II.13.34:
    formula: rho_c_0*v/sqrt(1-v**2/c**2)
    ranges: {rho_c_0: [1, 5], v: [1, 2], c: [3, 10]}
  II.15.4:
    formula: -mom*B*cos(theta)
    ranges: {mom: [1, 5], B: [1, 5], theta: [1, 5]}
  II.15.5:
    formula: -p_d*Ef*cos(theta)
    ranges: {p_d: [1, 5], Ef: [1, 5], theta: [1, 5]}
  II.21.32:
    formula: q/(4*pi*epsilon*r*(1-v/c))
    ranges: {q: [1, 5], epsilon: [1, 5], r: [1, 5], v: [1, 2], c: [3, 10]}
  II.24.17:
    formula: sqrt(omega**2/c**2-pi**2/d**2)
    ranges: {omega: [4, 6], c: [1, 2], d: [2, 4]}
  II.27.16:
    formula: epsilon*c*Ef**2
    ranges: {epsilon: [1, 5], c: [1, 5], Ef: [1, 5]}
  II.27.18:
    formula: epsilon*Ef**2
    ranges: {epsilon: [1, 5], Ef: [1, 5]}
  II.34.2a:
    formula: q*v/(2*pi*r)
    ranges: {q: [1, 5], v: [1, 5], r: [1, 5]}
  II.34.2:
    formula: q*v*r/2
    ranges: {q: [1, 5], v: [1, 5], r: [1, 5]}
  II.34.11:
    formula: g_*q*B/(2*m)
    ranges: {g_: [1, 5], q: [1, 5], B: [1, 5], m: [1, 5]}
  II.34.29a:
    formula: q*h/(4*pi*m)
    ranges: {q: [1, 5], h: [1, 5], m: [1, 5]}
  II.34.29b:
    formula: g_*mom*B*Jz/(h/(2*pi))
    ranges: {g_: [1, 5], h: [1, 5], Jz: [1, 5], mom: [1, 5], B: [1, 5]}
  II.35.18:
    formula: n_0/(exp(mom*B/(kb*T))+exp(-mom*B/(kb*T)))
    ranges: {n_0: [1, 3], kb: [1, 3], T: [1, 3], mom: [1, 3], B: [1, 3]}
  II.35.21:
    formula: n_rho*mom*tanh(mom*B/(kb*T))
    ranges: {n_rho: [1, 5], mom: [1, 5], B: [1, 5], kb: [1, 5], T: [1, 5]}
  II.36.38:
    formula: mom*H/(kb*T)+(mom*alpha)/(epsilon*c**2*kb*T)*M
    ranges: {mom: [1, 3], H: [1, 3], kb: [1, 3], T: [1, 3], alpha: [1, 3], epsilon: [1, 3], c: [1, 3], M: [1, 3]}
  II.37.1:
    formula: mom*(1+chi)*B
    ranges: {mom: [1, 5], B: [1, 5], chi: [1, 5]}
  II.38.3:
    formula: Y*A*x/d
    ranges: {Y: [1, 5], A: [1, 5], d: [1, 5], x: [1, 5]}
  II.38.14:
    formula: Y/(2*(1+sigma))
    ranges: {Y: [1, 5], sigma: [1, 5]}
  III.4.32:
    formula: 1/(exp((h/(2*pi))*omega/(kb*T))-1)
    ranges: {h: [1, 5], omega: [1, 5], kb: [1, 5], T: [1, 5]}
  III.4.33:
    formula: (h/(2*pi))*omega/(exp((h/(2*pi))*omega/(kb*T))-1)
    ranges: {h: [1, 5], omega: [1, 5], kb: [1, 5], T: [1, 5]}
  III.7.38:
    formula: 2*mom*B/(h/(2*pi))
    ranges: {mom: [1, 5], B: [1, 5], h: [1, 5]}
  III.8.54:
    formula: sin(E_n*t/(h/(2*pi)))**2
    ranges: {E_n: [1, 2], t: [1, 2], h: [1, 4]}
  III.9.52:
    formula: (p_d*Ef*t/(h/(2*pi)))*sin((omega-omega_0)*t/2)**2/((omega-omega_0)*t/2)**2
    ranges: {p_d: [1, 3], Ef: [1, 3], t: [1, 3], h: [1, 3], omega: [1, 5], omega_0: [1, 5]}
  III.10.19:
    formula: mom*sqrt(Bx**2+By**2+Bz**2)
    ranges: {mom: [1, 5], Bx: [1, 5], By: [1, 5], Bz: [1, 5]}
  III.12.43:
    formula: n*(h/(2*pi))
    ranges: {n: [1, 5], h: [1, 5]}
  III.13.18:
    formula: 2*E_n*d**2*k/(h/(2*pi))
    ranges: {E_n: [1, 5], d: [1, 5], k: [1, 5], h: [1, 5]}
  III.14.14:
    formula: I_0*(exp(q*Volt/(kb*T))-1)
    ranges: {I_0: [1, 5], q: [1, 2], Volt: [1, 2], kb: [1, 2], T: [1, 2]}
  III.15.12:
    formula: 2*U*(1-cos(k*d))
    ranges: {U: [1, 5], k: [1, 5], d: [1, 5]}
  III.15.14:
    formula: (h/(2*pi))**2/(2*E_n*d**2)
    ranges: {h: [1, 5], E_n: [1, 5], d: [1, 5]}
  III.15.27:
    formula: 2*pi*alpha/(n*d)
    ranges: {alpha: [1, 5], n: [1, 5], d: [1, 5]}
  III.17.37:
    formula: beta*(1+alpha*cos(theta))
    ranges: {beta: [1, 5], alpha: [1, 5], theta: [1, 5]}
  III.19.51:
    formula: -m*q**4/(2*(4*pi*epsilon)**2*(h/(2*pi))**2)*(1/n**2)
    ranges: {m: [1, 5], q: [1, 5], h: [1, 5], n: [1, 5], epsilon: [1, 5]}
  III.21.20:
    formula: -rho_c_0*q*A_vec/m
    ranges: {rho_c_0: [1, 5], q: [1, 5], A_vec: [1, 5], m: [1, 5]}
