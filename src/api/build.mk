# The shared library has the program's objects. The soname's number changes only if include/tsi.h breaks its promise.
VERSION := $(shell sed -n 's/.*define TSI_VERSION "\(.*\)"/\1/p' include/tsi.h)
SONAME := libtsi.so.0

all: $(BUILD)/libtsi.so

$(BUILD)/$(SONAME): $(BUILD)/libtsi.a src/api/exports.map
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script=src/api/exports.map,-z,nodelete \
		-Wl,--whole-archive $< -Wl,--no-whole-archive $(TSI_LIBS) -o $@

$(BUILD)/libtsi.so: $(BUILD)/$(SONAME)
	$(call brief,LN)ln -sf $(SONAME) $@
