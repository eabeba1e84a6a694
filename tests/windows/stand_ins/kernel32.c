/* GetLogicalProcessorInformationEx, with the reply in the file REPLY. .NET takes errno for GetLastError. */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>

enum { RelationAll = 0xffff, ERROR_NOT_SUPPORTED = 50, ERROR_INSUFFICIENT_BUFFER = 122 };

int32_t GetLogicalProcessorInformationEx(int32_t relationship, void *buffer, uint32_t *length)
{
    FILE *reply = relationship == RelationAll ? fopen(REPLY, "rb") : NULL;
    if (!reply) {
        errno = ERROR_NOT_SUPPORTED;
        return 0;
    }
    fseek(reply, 0, SEEK_END);
    uint32_t size = ftell(reply);
    rewind(reply);
    int fits = size <= *length && fread(buffer, size, 1, reply);
    fclose(reply);
    *length = size;
    errno = fits ? 0 : ERROR_INSUFFICIENT_BUFFER;
    return fits;
}
