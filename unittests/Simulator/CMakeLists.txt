tilec_add_unittest(SimulatorTests DriverTest.cpp NumbersTest.cpp
  USES TilecSimulator)
