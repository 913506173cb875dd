# Every target sets up what it needs in .venv.
PYTHON ?= python3
VENV ?= .venv
W2V_SHARED ?= ../shared
export W2V_SHARED

BIN := $(VENV)/bin
W2V := $(BIN)/w2v
COMPILED := setup.py $(wildcard w2v/*.pyx w2v/*/*.pyx w2v/kernels/*.pxi w2v/kernels/*.h)
TEXT8 := https://mattmahoney.net/dc/text8.zip

.PHONY: demo text8 test lint wheel-test sanitize bench lockstep reproduce clean
.DELETE_ON_ERROR:

demo: $(VENV)/.built $(if $(CORPUS),,out/python.txt)
	$(W2V) train $(if $(CORPUS),"$(CORPUS)" --lowercase --tokenize,out/python.txt) -o out/demo.bin --iter 10
	@$(BIN)/python data/show_demo.py out/demo.bin
	-$(W2V) evaluate out/demo.bin data/analogies.txt data/pairs.tsv

text8: $(VENV)/.built
	$(W2V) train $(TEXT8) -o out/text8.bin --size 200 --window 8 --negative 25 --sample 1e-4 --iter 15
	$(W2V) analogy out/text8.bin man king woman
	$(W2V) evaluate out/text8.bin --limit 30000

test: lint
	$(BIN)/pytest -q -n 2

lint: $(VENV)/.extra-lint $(VENV)/.extra-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $(filter %.pyx %.pxi,$(COMPILED)) bench/*.pyx
	$(BIN)/mypy

# Builds the sdist, a wheel from that, and tries the wheel in a clean environment outside the checkout.
wheel-test: $(VENV)/.built
	$(BIN)/pip install -q build
	rm -rf dist && $(BIN)/python -m build -q --outdir dist .
	$(BIN)/python tests/check_distribution.py dist
	clean=$$(mktemp -d) && trap 'rm -rf "$$clean"' EXIT && $(PYTHON) -m venv "$$clean" && \
	"$$clean/bin/pip" install -q dist/*.whl && PATH="$$clean/bin:$$PATH" sh tests/smoke.sh "$(CURDIR)"

# The compiled code's tests, on a copy built with bounds checks and sanitisers. Needs GCC on Linux.
FUZZ_EXAMPLES ?= 3000
SANITIZED := $(addprefix tests/,kernels corpus formats vectors subwords jobs/test_recommend.py jobs/test_embed.py \
	models/test_rnn.py models/test_counting.py training/distributed/test_exchange_plan.py)
sanitize: $(VENV)/.extra-test
	$(BIN)/pip install -q --upgrade setuptools Cython
	rm -rf build/sanitize && mkdir -p build/sanitize
	cp -r README.md pyproject.toml setup.py bench tests w2v build/sanitize
	cd build/sanitize && W2V_CHECKED=1 $(abspath $(BIN))/python setup.py -q build_ext --inplace --force
	cd build/sanitize && FUZZ_EXAMPLES=$(FUZZ_EXAMPLES) W2V_SHARED=$(abspath $(W2V_SHARED)) ASAN_OPTIONS=detect_leaks=0 \
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" PYTHONMALLOC=malloc \
	$(abspath $(BIN))/python -m pytest -q -n 2 $(SANITIZED)

bench: $(VENV)/.extra-bench
	$(BIN)/python -m bench $(BENCH)

lockstep: $(VENV)/.extra-bench
	$(BIN)/python -m bench.lockstep $(LOCKSTEP)
	$(BIN)/python -m bench.shared_writes

reproduce: $(VENV)/.extra-bench
	$(if $(CORPUS),,$(error name the text: make reproduce CORPUS=corpus.txt))
	$(BIN)/python -m bench.reproduce "$(CORPUS)" $(REPRODUCE)

clean:
	rm -rf build dist out $(VENV) *.egg-info w2v/*.so w2v/*/*.so

out/python.txt: data/make_corpus.py | $(VENV)/.built
	$(BIN)/python data/make_corpus.py > $@

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.built: pyproject.toml $(COMPILED) | $(BIN)/pip out
	$(BIN)/pip install -q --no-compile -e .
	@touch $@

$(VENV)/.extra-%: $(VENV)/.built
	$(BIN)/pip install -q $$($(BIN)/python -c 'import tomllib; \
	extras = tomllib.load(open("pyproject.toml", "rb"))["project"]["optional-dependencies"]; \
	print(*(r for name in ("$*", "plot", "mpi", "s3", "questions", "tables") for r in extras[name] if not r.startswith("w2v")))')
	@touch $@

out:
	mkdir -p $@
