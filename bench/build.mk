# `make bench` runs the benchmark, and `make bench-single` another of its scripts. BENCH holds their options.
# They get a virtual environment of their own, unless BENCH_PYTHON names a Python that has the packages.
BENCH_ENVIRONMENT := $(BUILD)/bench
BENCH_PYTHON ?= $(BENCH_ENVIRONMENT)/bin/python
BENCH_INSTALLED := $(if $(filter $(BENCH_ENVIRONMENT)/%,$(BENCH_PYTHON)),$(BENCH_ENVIRONMENT)/installed)
BENCH_SCRIPTS := single scaling programs gradients nested composed operators
DEBIAN_PACKAGES += python3-venv time

.PHONY: bench $(BENCH_SCRIPTS:%=bench-%) bench-million bench-llama bench-modules bench-models cuda-counts

bench: $(BUILD)/tsi $(BENCH_INSTALLED)
	$(BENCH_PYTHON) bench/bench.py --tsi $< $(BENCH)

$(BENCH_SCRIPTS:%=bench-%): bench-%: $(BUILD)/tsi $(BENCH_INSTALLED)
	$(BENCH_PYTHON) bench/$*.py --tsi $< $(BENCH)

# Its stand-in checks no loads and stores, since that slows the back end's host code too.
cuda-counts: $(BENCH_INSTALLED)
	$(MAKE) cuda-host CUDA_HOST=$(BUILD)/cuda-unchecked CUDA_HOST_CHECKS=
	$(BENCH_PYTHON) bench/cuda_counts.py --tsi $(BUILD)/cuda-unchecked/tsi $(BENCH)

bench-million: $(BUILD)/tsi
	python3 bench/million.py $<

bench-llama: $(BUILD)/tsi $(BENCH_INSTALLED)
	$(BENCH_PYTHON) bench/llama_forms.py --tsi $< $(BENCH)

bench-modules: $(BUILD)/tsi
	python3 bench/modules.py --tsi $(BUILD)/tsi --models $(MODELS) $(BENCH)

$(BENCH_ENVIRONMENT)/installed: bench/requirements.txt | $(filter deps,$(MAKECMDGOALS))
	python3 -m venv $(@D)
	$(@D)/bin/pip install --requirement $<
	touch $@

# The benchmark on pretrained models has other peers, and so another environment.
MODELS_ENVIRONMENT := $(BUILD)/bench-models
MODELS_PYTHON ?= $(MODELS_ENVIRONMENT)/bin/python

bench-models: $(BUILD)/tsi $(if $(filter $(MODELS_ENVIRONMENT)/%,$(MODELS_PYTHON)),$(MODELS_ENVIRONMENT)/installed)
	$(MODELS_PYTHON) bench/models/models.py --tsi $< $(BENCH)

$(MODELS_ENVIRONMENT)/installed: bench/models/requirements.txt | $(filter deps,$(MAKECMDGOALS))
	python3 -m venv $(@D)
	$(@D)/bin/pip install --requirement $<
	$(@D)/bin/pip install --no-deps openvino
	touch $@

.PHONY: bench-serve bench-serve-trivial bench-serve-clients
bench-serve: all $(if $(filter $(MODELS_ENVIRONMENT)/%,$(MODELS_PYTHON)),$(MODELS_ENVIRONMENT)/installed)
	$(MODELS_PYTHON) bench/serve/chat.py --tsi $(BUILD)/tsi $(BENCH)

bench-serve-trivial: all
	python3 bench/serve/trivial.py --tsi $(BUILD)/tsi $(BENCH)

CLIENTS_ENVIRONMENT := $(BUILD)/bench-clients
bench-serve-clients: all $(CLIENTS_ENVIRONMENT)/installed
	$(CLIENTS_ENVIRONMENT)/bin/python bench/serve/clients.py --tsi $(BUILD)/tsi $(BENCH)

$(CLIENTS_ENVIRONMENT)/installed: bench/serve/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --requirement $<
	touch $@
