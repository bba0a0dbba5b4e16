
/* A program that does not define these pays nothing for them. */
PROVIDE(SerialInterrupt = DefaultHandler);
PROVIDE(DetectorInterrupt = DefaultHandler);
