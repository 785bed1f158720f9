# Doubling the width and training four times as long cost about the same arithmetic.
name: wide_or_long
task: agreement
seed: 42
replicates: 5
metric: unseen_mismatch
goal: max
report: [unseen_match, seen_mismatch]
seed_split: {low: 60, high: 90}
params: {vocab: 160, holdout: 40, alpha: 1.6}
baseline: plain
arms:
  plain: {params: {width: 256, steps: 1200}}
  wide: {params: {width: 512, steps: 1200}}
  long: {params: {width: 256, steps: 4800}}
