/* STM32F405RG. The 64K of core-coupled memory at 0x10000000 is left free. */
MEMORY
{
  FLASH : ORIGIN = 0x08000000, LENGTH = 1M
  RAM   : ORIGIN = 0x20000000, LENGTH = 128K
}

USART2 = SerialInterrupt;
EXTI1 = DetectorInterrupt;
