# PKG_CONFIG_PATH=PREFIX/lib/pkgconfig make && ./blend

TILE_COMPILE := $(shell pkg-config --variable=tile_compile tilec)
CFLAGS += $(shell pkg-config --cflags tilec)
LDLIBS += $(shell pkg-config --libs tilec) -Wl,-rpath,$(shell pkg-config --variable=libdir tilec)

# A launch takes the first if its arrays are aligned, and else the second.
KERNELS := --kernel 'blend(float32[::1]@16, float32[::1]@16, float32[::1]@16, float32, 256)' \
           --kernel 'blend(float32[:], float32[:], float32[:], float32, 256)'
GENERATED := app.tilepack app.h app-embedded.c

.PHONY: all missing
all: blend blend-embedded app.tilepack

blend: main.o
	$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@
blend-embedded: main-embedded.o app-embedded.o
	$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@

main.o: app.h
main-embedded.o: main.c app.h
	$(CC) $(CFLAGS) -DEMBEDDED -c $< -o $@

# A generated file keeps its time unless its bytes change, so the rule's target is a stamp.
$(GENERATED): app.stamp ;
app.stamp: app.py Makefile $(if $(filter-out $(wildcard $(GENERATED)),$(GENERATED)),missing)
	$(TILE_COMPILE) $< $(KERNELS) --target cpu --target sm_80 --target gfx942 \
	  -o app.tilepack --header app.h --embed app-embedded.c --stamp $@ --depfile app.d
-include app.d
