"""The GIL-free kernels. setup.py compiles this file once for each instruction set.

Callers validate: nothing here checks a bound. A matrix comes from `aligned_zeros`.
"""

include "w2v/kernels/simd.pxi"
include "w2v/kernels/ahead.pxi"
include "w2v/kernels/tiles.pxi"
include "w2v/kernels/tasks.pxi"
include "w2v/kernels/bags.pxi"
include "w2v/kernels/rows.pxi"
include "w2v/kernels/windows.pxi"
include "w2v/kernels/targets.pxi"
include "w2v/kernels/subwords.pxi"
include "w2v/kernels/word2vec.pxi"
include "w2v/kernels/sums.pxi"
include "w2v/kernels/rounded.pxi"
include "w2v/kernels/recurrent.pxi"
include "w2v/kernels/softmax.pxi"
include "w2v/kernels/steps.pxi"
include "w2v/kernels/sparse.pxi"
include "w2v/kernels/search.pxi"
include "w2v/kernels/neighbors.pxi"
include "w2v/kernels/changes.pxi"


def supported_variants():
    """Name the variants that this CPU can run, best last."""
    return ["baseline"] + ["avx2"] * cpu_has_avx2() + ["avx512"] * (cpu_has_avx2() and cpu_has_avx512())
