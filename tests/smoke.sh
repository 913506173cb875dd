#!/bin/sh
# Trains, queries and evaluates with the `w2v` on the PATH, outside the checkout given as $1.
set -eu
project=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
w2v --version
python "$project/data/make_corpus.py" > corpus.txt
w2v train corpus.txt -o vectors.bin.gz --quiet
w2v similarity vectors.bin.gz red -n 50 | grep green
w2v evaluate vectors.bin.gz "$project/data/pairs.tsv" --min-score 0.4
