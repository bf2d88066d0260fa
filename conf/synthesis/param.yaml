param:
  kind: param
  scales: null  # 4, or fewer for a small exemplar
  orientations: 4
  neighbourhood: 7
  iterations: 50
  periodic: true  # false also learns the jumps between the exemplar's opposite borders
