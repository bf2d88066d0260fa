kind: sector
azimuth: {start: -0.7, stop: 0.7, points: 281}
depth: {start: 5.0e-3, stop: 120.0e-3, points: 1151}
elevation: null  # an axis here makes a pyramid
radius: ${oc.select:probe.radius,null}
