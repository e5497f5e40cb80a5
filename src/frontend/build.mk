# The scanner and parser are generated, and the prelude is embedded.
GEN := $(BUILD)/gen
PRELUDE_FILES := $(sort $(wildcard src/frontend/prelude/*/*.ts src/frontend/prelude/*/*.table))
PRELUDE_FOLDERS := $(sort $(dir $(PRELUDE_FILES)))

GENERATED_HEADERS += $(GEN)/parser.h $(GEN)/prelude_files.def
LIBRARY_OBJECTS += $(GEN)/parser.o $(GEN)/scanner.o

# A pattern rule, so that one run makes both files.
$(GEN)/%.c $(GEN)/%.h: grammar/%.y
	@mkdir -p $(@D)
	$(call brief,BISON)bison -Wall $(if $(WERROR),-Werror) --defines=$(GEN)/$*.h -o $(GEN)/$*.c $<

$(GEN)/scanner.c: grammar/scanner.l
	@mkdir -p $(@D)
	$(call brief,FLEX)flex -o $@ $<

$(GEN)/parser.o $(GEN)/scanner.o: %.o: %.c $(GEN)/parser.h
	$(COMPILE) $< -o $@

# A folder changes when a file is added to it or removed. No built-in rule may take it for a program made of prelude.c.
.SUFFIXES:
$(GEN)/prelude_files.def: src/frontend/prelude $(PRELUDE_FOLDERS)
	@mkdir -p $(@D)
	$(call brief,GEN)printf 'PRELUDE_FILE("%s")\n' $(PRELUDE_FILES:src/frontend/%=%) > $@

$(BUILD)/src/frontend/prelude.o: $(PRELUDE_FILES) $(GEN)/prelude_files.def
