# Figure 2 of Hobbs and McCoy 2026, "Collocational bootstrapping" (arXiv 2605.20529).
name: paper
task: agreement
seed: 42
replicates: 10
metric: unseen_mismatch
goal: max
report: [unseen_match]
seed_split: {low: 60, high: 90}
arms:
  zipfian: {sweep: {alpha: {from: 0, to: 3, step: 0.1}}}
  oneshot: {params: {pairing: oneshot}}
