name: Publish the notebook

on:
  push:
    branches: ["main"]
  workflow_dispatch:

permissions:
  contents: write
  pages: write

concurrency: publish

jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # to check that every pinned commit is public
          lfs: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: "pip install ."
      - run: imsyn-site publish
        working-directory: "."
      # A push made with the workflow's own token starts no Pages build, so ask for one.
      - run: gh api --method POST "repos/$GITHUB_REPOSITORY/pages/builds"
        env:
          GH_TOKEN: ${{ github.token }}
