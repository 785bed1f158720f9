# The whole grid of the vocabulary study: 960 models, about three hours on two cores.
# Its seeds are new, so that it tests what the smaller vocab_holdout25 only suggested.
name: vocab_full
task: agreement
seed: 100
replicates: 10
metric: unseen_mismatch
goal: max
report: [unseen_match, seen_mismatch]
seed_split: {low: 60, high: 90}
sweep: {alpha: {from: 0, to: 3, step: 0.2}}
x: vocab
arms:
  v020_h05: {params: {vocab: 20, holdout: 5}}
  v040_h10: {params: {vocab: 40, holdout: 10}}
  v060_h15: {params: {vocab: 60, holdout: 15}}
  v080_h20: {params: {vocab: 80, holdout: 20}}
  v120_h30: {params: {vocab: 120, holdout: 30}}
  v160_h40: {params: {vocab: 160, holdout: 40}}
