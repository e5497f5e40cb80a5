# The prelude is embedded.
PRELUDE_FILES := $(sort $(wildcard src/ops/prelude/*/*.ts src/ops/prelude/*/*.table src/ops/prelude/*/*.py))
PRELUDE_FOLDERS := $(sort $(dir $(PRELUDE_FILES)))
GENERATED_HEADERS += $(GEN)/prelude_files.def

# A folder changes when a file is added to it or removed.
$(GEN)/prelude_files.def: src/ops/prelude $(PRELUDE_FOLDERS)
	@mkdir -p $(@D)
	$(call brief,GEN)printf 'PRELUDE_FILE("%s")\n' $(PRELUDE_FILES:src/ops/%=%) > $@

$(BUILD)/src/ops/prelude_files.o: $(PRELUDE_FILES) $(GEN)/prelude_files.def
