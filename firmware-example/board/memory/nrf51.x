/* nRF51822-QFAA, without a SoftDevice. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 256K
  RAM   : ORIGIN = 0x20000000, LENGTH = 16K
}

UART0 = SerialInterrupt;
GPIOTE = DetectorInterrupt;
