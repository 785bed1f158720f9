# Synthesise a corpus from a pruned trie of Shakespeare, train on it, and score on the real text.
name: trie_pruning
command:
  - python experiments/trie_synthesise.py {text} {dir}/corpus.txt
      --prune {prune} --depth {depth} --characters {characters} --seed {seed}
  - python experiments/trie_train.py {dir}/corpus.txt {dir}/model.pt
      --steps {steps} --batch {batch} --lr {lr} --seed {seed}
  - python experiments/trie_score.py {dir}/model.pt {text} {dir}/show/sample.txt --seed {seed}
extract:
  perplexity: 'Held-out perplexity: (\S+)'
  seen_perplexity: 'Seen perplexity: (\S+)'
replicates: 5
workers: 2
timeout: 900
env: {OMP_NUM_THREADS: 1}
metric: perplexity
goal: min
report: [seen_perplexity, tail_kept]
inputs:
  text:
    url: https://raw.githubusercontent.com/karpathy/char-rnn/6f9487a6fe5b420b7ca9afb0d7c078e37c1d1b4e/data/tinyshakespeare/input.txt
    sha256: 86c4e6aa9db7c042ec79f339dcb96d42b0075e16b8fc2e86bf0ca57e2dc565ed
params: {depth: 32, characters: 3000000, steps: 2000, batch: 8, lr: 5e-3}
baseline: unpruned
arms:
  unpruned: {params: {prune: none}}
  last_space: {params: {prune: last_space}}
  first_space: {params: {prune: first_space}}
  head: {params: {prune: head}}
install: pip install -e ".[train]"
