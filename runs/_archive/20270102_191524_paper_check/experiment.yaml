# Three points of the paper's sweep and its oneshot limit: enough to see the peak, in a few minutes.
name: paper_check
task: agreement
seed: 42
replicates: 3
metric: unseen_mismatch
goal: max
report: [unseen_match]
seed_split: {low: 60, high: 90}
arms:
  zipfian: {sweep: {alpha: [0.0, 1.2, 3.0]}}
  oneshot: {params: {pairing: oneshot}}
