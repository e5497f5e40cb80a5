# The scanner and parser are generated.
GEN := $(BUILD)/gen

GENERATED_HEADERS += $(GEN)/parser.h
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
