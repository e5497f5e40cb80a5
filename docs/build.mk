# `make docs` rewrites the operator list, and any output of a command that the pages no longer show rightly.
# `make test` checks that both are current. `make lint` checks that links and paths lead somewhere.
.PHONY: docs test-docs lint-docs
docs: $(BUILD)/operators.md
	cp $< docs/operators.md
	python3 tests/docs/transcripts.py --tsi $(BUILD)/tsi --update

test: test-docs
test-docs: $(BUILD)/operators.md
	diff docs/operators.md $<
	python3 tests/docs/transcripts.py --tsi $(BUILD)/tsi

lint: lint-docs
lint-docs:
	python3 tests/docs/references.py

$(BUILD)/operators.md: $(BUILD)/tsi docs/operators.awk
	$(call brief,GEN)$(BUILD)/tsi ops | awk -f docs/operators.awk > $@
