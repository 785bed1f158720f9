# The paper run's oneshot arm again, in full precision:
#   imsyn exp run experiments/oneshot_float32.yaml --device cpu/float32
name: oneshot_float32
task: agreement
seed: 42
replicates: 10
metric: unseen_mismatch
goal: max
report: [unseen_match]
params: {pairing: oneshot}
