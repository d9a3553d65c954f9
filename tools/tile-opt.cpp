#include "tilec/Compiler/OptDriver.h"

int main(int argc, char **argv) { return tilec::runOptDriver(argc, argv); }
