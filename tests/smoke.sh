#!/bin/sh
# Trains, queries and evaluates with the `w2v` on the PATH, outside the checkout given as $1.
# Each extra must work if $2 is "all", and must otherwise be missed with a message that names it.
set -eu
project=$(cd "$1" && pwd)
extras=${2:-none}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
w2v --version
python "$project/data/make_corpus.py" > corpus.txt
w2v train corpus.txt -o vectors.bin.gz --quiet
w2v similarity vectors.bin.gz red -n 50 | grep green
w2v evaluate vectors.bin.gz "$project/data/pairs.tsv" --min-score 0.4

needs() {
    extra=$1
    shift
    if [ "$extras" = all ]; then
        w2v "$@"
    else
        w2v "$@" 2>&1 | grep -F "pip install '.[$extra]'"
    fi
}
python "$project/data/make_orders.py" > orders.csv
echo 'big/JJ bigger/JJR small/JJ smaller/JJR old/JJ older/JJR' > tagged.txt
needs plot plot vectors.bin.gz red -o red.png
needs tables train orders.csv --field item --group-by customer -o items.w2v --quiet
needs questions questions tagged.txt -o questions.txt
needs mpi train corpus.txt --mpi --iter 1 -o ranks.bin --quiet
# S3 needs a server, which the test suite has. Here only its absence is tried, and no request may leave the machine.
export AWS_ENDPOINT_URL=http://127.0.0.1:9 AWS_ACCESS_KEY_ID=none AWS_SECRET_ACCESS_KEY=none AWS_MAX_ATTEMPTS=1
[ "$extras" = all ] || needs s3 similarity s3://bucket/vectors.bin red
