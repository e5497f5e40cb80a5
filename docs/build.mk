# `make docs` rewrites the operator list from the operator table, and `make test` checks that it is current.
.PHONY: docs test-docs
docs: $(BUILD)/operators.md
	cp $< docs/operators.md

test: test-docs
test-docs: $(BUILD)/operators.md
	diff docs/operators.md $<

$(BUILD)/operators.md: $(BUILD)/tsi docs/operators.awk
	$(call brief,GEN)$(BUILD)/tsi ops | awk -f docs/operators.awk > $@
