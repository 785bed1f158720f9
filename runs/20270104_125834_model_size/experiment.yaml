name: model_size
task: agreement
seed: 42
replicates: 5
metric: unseen_mismatch
goal: max
report: [unseen_match, seen_mismatch]
seed_split: {low: 60, high: 90}
sweep: {alpha: [0.6, 1.4, 2.4]}
x: width
baseline: w256
arms:
  w032: {params: {width: 32}}
  w064: {params: {width: 64}}
  w128: {params: {width: 128}}
  w256: {params: {width: 256}}
