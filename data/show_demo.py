"""Show some neighbours and analogies, choosing words that the vectors have."""

import sys

import w2v

WORDS = ["monday", "red", "integer", "socket"]
ANALOGIES = ["read reader write", "file files module", "man king woman", "good better bad"]

vectors = w2v.load(sys.argv[1])
known = [word for word in WORDS if word in vectors]
for word in (known + vectors.words[len(vectors) // 20 + 1 :][:4])[:4]:
    print(f"\n$ w2v similarity {sys.argv[1]} {word}")
    print("  " + ", ".join(f"{near} {score:.2f}" for near, score in vectors.nearest(word, 5)))
for question in [words for words in map(str.split, ANALOGIES) if all(word in vectors for word in words)][:2]:
    print(f"\n$ w2v analogy {sys.argv[1]} {' '.join(question)}")
    print("  " + ", ".join(f"{answer} {score:.2f}" for answer, score in vectors.analogy(*question, n=3)))
print()
