# BPE vocabulary size, with the width chosen to keep the parameter count fixed.
name: tokenizer_size
task: experiments/tokenizer_size.py:train
replicates: 3
workers: 2
env: {OMP_NUM_THREADS: 1}
metric: bits_per_byte
goal: min
report: [perplexity, compression, embedding_share]
inputs:
  training:
    url: https://raw.githubusercontent.com/pytorch/examples/77f55b912142e11fcfdf5b530231fb9c52f181e8/word_language_model/data/wikitext-2/valid.txt
    sha256: f0737ed31fc1329026e95cb8b98e19c2a182c39c240ab909dc31abf2f8af58e8
  test:
    url: https://raw.githubusercontent.com/pytorch/examples/77f55b912142e11fcfdf5b530231fb9c52f181e8/word_language_model/data/wikitext-2/test.txt
    sha256: d790b833ef8cf03a90db7bf1271b7520b83c45ce07ba3c1a9699df81e239eca0
params: {budget: 600000, context: 64, batch: 16, steps: 1200, lr: 3e-3}
x: vocab
baseline: v1000
arms:
  v400: {params: {vocab: 400}}
  v1000: {params: {vocab: 1000}}
  v3000: {params: {vocab: 3000}}
  v8000: {params: {vocab: 8000}}
install: pip install -e ".[train]"
