# One change at a time to a character MLP, each against the same baseline and the same seeds.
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
  context_4: {params: {context: 4}}
  context_5: {params: {context: 5}}
  no_repeats: {params: {distinct: true}}
  embedding_15: {params: {embedding: 15}}
  embedding_20: {params: {embedding: 20}}
  hidden_300: {params: {hidden: 300}}
  batch_64: {params: {batch: 64}}
  batch_128: {params: {batch: 128}}
  steps_300k: {params: {steps: 300000}}
  small_output: {params: {output_scale: 0.01}}
install: pip install -e .
