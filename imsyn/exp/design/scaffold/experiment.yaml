# yaml-language-server: $schema=experiment.schema.json
name: NAME
task: experiments/NAME.py:train
# Or run a script that you already have, and say where its output has the metric:
#   command: python train.py --lr {lr} --seed {seed}
#   extract: {loss: 'validation loss (\S+)'}
replicates: 3
metric: loss
goal: min
params: {steps: 100}
sweep: {lr: [0.003, 0.01, 0.03, 0.1]}
baseline: plain
arms:
  plain: {params: {momentum: 0}}
  momentum: {params: {momentum: 0.9}}
