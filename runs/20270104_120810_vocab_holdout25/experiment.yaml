# Sized for two cores. Run it at three seeds, then add two with:
#   imsyn exp extend vocab_holdout25 --replicates 5
name: vocab_holdout25
task: agreement
replicates: 5
metric: unseen_mismatch
goal: max
report: [unseen_match, seen_mismatch]
seed_split: {low: 60, high: 90}
sweep:
  alpha: [0.0, 1.0, 1.4, 1.8, 2.4]
arms:
  v020_h05:
    params: {vocab: 20, holdout: 5}
  v040_h10:
    params: {vocab: 40, holdout: 10}
  v060_h15:
    params: {vocab: 60, holdout: 15}
  v080_h20:
    params: {vocab: 80, holdout: 20}
  v120_h30:
    params: {vocab: 120, holdout: 30}
  v160_h40:
    params: {vocab: 160, holdout: 40}
x: vocab
