// Pack compresses 256 KiB blocks of byte-shuffled counters, as an array store does.
#include <stdio.h>
#include <zstd.h>

enum { count = 65536, blocks = 100, level = 7 };
static unsigned char block[4 * count], packed[ZSTD_COMPRESSBOUND(4 * count)];

int main(void) {
  for (unsigned i = 0; i < count; i++)
    for (unsigned byte = 0; byte < 4; byte++) block[byte * count + i] = (i * 5) >> (8 * byte);
  ZSTD_CCtx *context = ZSTD_createCCtx();
  size_t total = 0;
  for (int i = 0; i < blocks; i++) {
    size_t size = ZSTD_compressCCtx(context, packed, sizeof packed, block, sizeof block, level);
    if (ZSTD_isError(size)) return 1;
    total += size;
  }
  printf("%zu bytes packed\n", total);
  return 0;
}
