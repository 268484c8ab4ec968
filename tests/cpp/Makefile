# Builds src/core/ and its tests without R. Run from the top of the repository,
# with OUT (a folder), CXX and FLAGS. Every .cpp file of src/core/ and of
# this folder is included.

EIGEN := $(shell Rscript -e 'cat(system.file("include", package = "RcppEigen"))')
COMPILE = $(CXX) -std=c++17 -pthread $(FLAGS) \
  -Wall -Wextra -Wpedantic -Wshadow -Werror

HEADERS := $(wildcard src/core/*/*.h tests/cpp/*.h tests/cpp/*/*.h)
CORE := $(patsubst %.cpp,$(OUT)/%.o,$(wildcard src/core/*/*.cpp))
TESTS := $(patsubst %.cpp,$(OUT)/%.o,$(wildcard tests/cpp/*.cpp tests/cpp/*/*.cpp))

.PHONY: tests
tests: $(OUT)/core-tests

$(OUT)/core-tests: $(CORE) $(TESTS)
	$(COMPILE) $^ -o $@

$(OUT)/%.o: %.cpp $(HEADERS)
	mkdir -p $(@D)
	$(COMPILE) -iquote src -iquote tests/cpp \
	  -isystem $(EIGEN) -c $< -o $@
