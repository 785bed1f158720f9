# Combinations chosen after the first results of names_mlp.yaml. They join that run with:
#   imsyn exp extend names_mlp --from experiments/names_mlp_combined.yaml
name: names_mlp
task: experiments/names_mlp.py:train
replicates: 5
workers: 2
env: {OPENBLAS_NUM_THREADS: 1}
metric: val_loss
goal: min
report: [train_loss, initial_loss]
inputs:
  names:
    url: https://raw.githubusercontent.com/karpathy/makemore/988aa59e4d8fefa526d06f3b453ad116258398d4/names.txt
    sha256: 0a30b5557f192f32ab962680889aac5f6fda0f4cecf40a6d0b5694f58ea8cc4d
params:
  context: 3
  embedding: 10
  hidden: 200
  batch: 32
  steps: 200000
  decay_at: 100000
  distinct: false
  output_scale: 1
baseline: baseline
arms:
  baseline: {}
  logs_best: {params: {embedding: 15, batch: 64}}
  our_best: {params: {embedding: 20, batch: 128, output_scale: 0.01}}
install: pip install -e .
