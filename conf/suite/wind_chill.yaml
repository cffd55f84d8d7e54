description: NOAA's wind chill table, beside Maust and Klein's formula
method: miso
runs: 30
methods:
  miso: {dead_zone: 0.5, miso.reversed_inputs: [t], miso.scaled_inputs: [w]}
  hgsfi: {ga.convergence: null}
  frontier: {frontier.loss: dead_zone, dead_zone: 0.5, frontier.max_size: 25}
problems:
  wind_chill:
    target: wind_chill
    # The table in use before 2001, from NOAA's National Weather Service. t and the values are in °F, w in mph.
    table:
      axes:
        t: [35, 30, 25, 20, 15, 10, 5, 0, -5, -10, -15, -20, -25, -30, -35]
        w: [5, 10, 15, 20, 25, 30, 35, 40, 45]
      values:
        - [ 32,  27,  22,  16,  11,   6,   0,  -5, -10, -15, -21, -26, -31, -36, -42]  # 5 mph
        - [ 22,  16,  10,   3,  -3,  -9, -15, -22, -27, -34, -40, -46, -52, -58, -64]  # 10 mph
        - [ 16,   9,   2,  -5, -11, -18, -25, -31, -38, -45, -51, -58, -65, -72, -78]  # 15 mph
        - [ 12,   4,  -3, -10, -17, -24, -31, -39, -46, -53, -60, -67, -74, -81, -88]  # 20 mph
        - [  8,   1,  -7, -15, -22, -29, -36, -44, -51, -59, -66, -74, -81, -88, -96]  # 25 mph
        - [  6,  -2, -10, -18, -25, -33, -41, -49, -56, -64, -71, -79, -86, -93, -101]  # 30 mph
        - [  4,  -4, -12, -20, -27, -35, -43, -52, -58, -67, -74, -82, -89, -97, -105]  # 35 mph
        - [  3,  -5, -13, -21, -29, -37, -45, -53, -60, -69, -76, -84, -92, -100, -107]  # 40 mph
        - [  2,  -6, -14, -22, -30, -38, -46, -54, -62, -70, -78, -85, -93, -102, -109]  # 45 mph
    # With no threshold, a run succeeds when it scores as well as the published formula does on these rows.
    criterion: {measure: dead_zone_fitness, dead_zone: 0.5}
    published:
      source: Maust and Klein, equation 10
      formula: -56.52 + 1.618*t + (74.11 - 0.8021*t)*exp(-0.07223*w)
      note: >-
        Temperatures are in °F and w is in mph. The paper reports a fitness of 0.4971 for equation 10, perhaps
        on fewer cells; here it is scored on all 135 of NOAA's table.
