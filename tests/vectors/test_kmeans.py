from pathlib import Path

import w2v
from w2v.vectors.kmeans import save_classes


def test_the_c_tools_vectors_give_its_classes(shared):
    vectors = w2v.load(shared / "samples/c-tool/vectors.bin")
    save_classes(vectors.words, vectors.matrix, 20, "classes.txt")
    assert Path("classes.txt").read_bytes() == (shared / "samples/c-tool/classes.txt").read_bytes()


def test_train_writes_classes(run, planted):
    run("train", planted, "-output", "classes.bin", "-classes", 30, "-sample", 0, "-threads", 1)
    members = {}
    for word, number in map(str.split, Path("classes.bin").read_text().splitlines()[2:]):
        members.setdefault(int(number), set()).add(word[:3])
    assert max(members) < 30 and all(len(topics) == 1 for topics in members.values())
