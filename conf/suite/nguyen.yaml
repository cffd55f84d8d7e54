# The benchmarks of Nguyen Quang Uy and others, on the default 200 random points in place of their few dozen.
description: Nguyen's 12 benchmarks with one or two inputs
criterion: {measure: r2, threshold: 0.999}
problems:
  nguyen1: {formula: x**3 + x**2 + x, ranges: {x: [-1, 1]}}
  nguyen2: {formula: x**4 + x**3 + x**2 + x, ranges: {x: [-1, 1]}}
  nguyen3: {formula: x**5 + x**4 + x**3 + x**2 + x, ranges: {x: [-1, 1]}}
  nguyen4: {formula: x**6 + x**5 + x**4 + x**3 + x**2 + x, ranges: {x: [-1, 1]}}
  nguyen5: {formula: sin(x**2)*cos(x) - 1, ranges: {x: [-1, 1]}}
  nguyen6: {formula: sin(x) + sin(x + x**2), ranges: {x: [-1, 1]}}
  nguyen7: {formula: log(x + 1) + log(x**2 + 1), ranges: {x: [0, 2]}}
  nguyen8: {formula: sqrt(x), ranges: {x: [0, 4]}}
  nguyen9: {formula: sin(x) + sin(y**2), ranges: {x: [0, 1], y: [0, 1]}}
  nguyen10: {formula: 2*sin(x)*cos(y), ranges: {x: [0, 1], y: [0, 1]}}
  nguyen11: {formula: x**y, ranges: {x: [0, 1], y: [0, 1]}}
  nguyen12: {formula: x**4 - x**3 + y**2/2 - y, ranges: {x: [0, 1], y: [0, 1]}}
