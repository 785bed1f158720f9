# Four times the paper's training, scored along the way.
name: training_length
task: agreement
seed: 42
replicates: 3
metric: unseen_mismatch
goal: max
report: [unseen_match, seen_mismatch]
seed_split: {low: 60, high: 90}
params: {steps: 4800, eval_every: 400}
sweep: {alpha: [0.0, 0.6, 1.2, 3.0]}
