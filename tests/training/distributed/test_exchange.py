import numpy as np
from support import read_corpus

from w2v.models.word2vec import Word2Vec
from w2v.settings import TrainSettings
from w2v.training.distributed import exchange


class Twins:
    """The second of two ranks, whose twin has made the same changes and agrees to none of them."""

    rank, size = 1, 2

    def gather(self, value):
        return [value, value]

    def from_leader(self, work):
        return work()

    def broadcast(self, array):
        pass

    def all_to_all(self, sent, received):
        received[:] = np.tile(sent[len(sent) // 2 :], (2, 1))

    def gather_in_place(self, array):
        array[: len(array) // 2] = 0


def test_threads_trade_as_one_does(monkeypatch, planted):
    def settled(threads):
        model = Word2Vec(read_corpus(planted), TrainSettings(size=20, epochs=1000, threads=threads))
        trade, before = exchange.Exchange(Twins(), model, [1000, 1000], 0), model.tensors["input"].copy()
        model.tensors["input"] += np.random.default_rng(0).normal(0, 0.01, before.shape)
        trade.settle(0.001)
        return model.tensors["input"] - before

    alone = settled(1)
    monkeypatch.setattr(exchange, "TASK", 130)
    assert alone[-1].any() and not alone[0].any()
    np.testing.assert_allclose(settled(3), alone, rtol=0.02, atol=1e-6)
