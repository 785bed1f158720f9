# One change at a time to a character MLP, each against the same baseline and the same seeds.
name: names_mlp
task: experiments/names_mlp.py:train
replicates: 5
metric: val_loss
goal: min
report: [train_loss, initial_loss]
arms:
  baseline:
    params: {context: 3, embedding: 10, hidden: 200, batch: 32, steps: 200000, decay_at: 100000,
      distinct: false, output_scale: 1}
    sweep: {}
  context_4:
    params: {context: 4, embedding: 10, hidden: 200, batch: 32, steps: 200000, decay_at: 100000,
      distinct: false, output_scale: 1}
    sweep: {}
  context_5:
    params: {context: 5, embedding: 10, hidden: 200, batch: 32, steps: 200000, decay_at: 100000,
      distinct: false, output_scale: 1}
    sweep: {}
  no_repeats:
    params: {context: 3, embedding: 10, hidden: 200, batch: 32, steps: 200000, decay_at: 100000,
      distinct: true, output_scale: 1}
    sweep: {}
  embedding_15:
    params: {context: 3, embedding: 15, hidden: 200, batch: 32, steps: 200000, decay_at: 100000,
      distinct: false, output_scale: 1}
    sweep: {}
  embedding_20:
    params: {context: 3, embedding: 20, hidden: 200, batch: 32, steps: 200000, decay_at: 100000,
      distinct: false, output_scale: 1}
    sweep: {}
  hidden_300:
    params: {context: 3, embedding: 10, hidden: 300, batch: 32, steps: 200000, decay_at: 100000,
      distinct: false, output_scale: 1}
    sweep: {}
  batch_64:
    params: {context: 3, embedding: 10, hidden: 200, batch: 64, steps: 200000, decay_at: 100000,
      distinct: false, output_scale: 1}
    sweep: {}
  batch_128:
    params: {context: 3, embedding: 10, hidden: 200, batch: 128, steps: 200000, decay_at: 100000,
      distinct: false, output_scale: 1}
    sweep: {}
  steps_300k:
    params: {context: 3, embedding: 10, hidden: 200, batch: 32, steps: 300000, decay_at: 100000,
      distinct: false, output_scale: 1}
    sweep: {}
  small_output:
    params: {context: 3, embedding: 10, hidden: 200, batch: 32, steps: 200000, decay_at: 100000,
      distinct: false, output_scale: 0.01}
    sweep: {}
  logs_best:
    params: {context: 3, embedding: 15, hidden: 200, batch: 64, steps: 200000, decay_at: 100000,
      distinct: false, output_scale: 1}
    sweep: {}
  our_best:
    params: {context: 3, embedding: 20, hidden: 200, batch: 128, steps: 200000, decay_at: 100000,
      distinct: false, output_scale: 0.01}
    sweep: {}
baseline: baseline
inputs:
  names: {url: 'https://raw.githubusercontent.com/karpathy/makemore/988aa59e4d8fefa526d06f3b453ad116258398d4/names.txt',
    sha256: 0a30b5557f192f32ab962680889aac5f6fda0f4cecf40a6d0b5694f58ea8cc4d}
env:
  OPENBLAS_NUM_THREADS: "1"
workers: 2
install: pip install -e .
