/* The numbers of docs/protocol.md. They travel over serial: append, never renumber. */
#ifndef MIDGE_AGENT_PROTOCOL_H
#define MIDGE_AGENT_PROTOCOL_H

enum { AGENT_PROTOCOL_VERSION = 1 };

enum {
    AGENT_NONE = 0, /* in the reply to a damaged frame */
    AGENT_HELLO = 1,
    AGENT_MODEL = 2,
    AGENT_KERNELS = 3,
    AGENT_UPLOAD = 4,
    AGENT_LOAD = 5,
    AGENT_WRITE = 6,
    AGENT_READ = 7,
    AGENT_FILL = 8,
    AGENT_CHECKSUM = 9,
    AGENT_RESET = 10,
    AGENT_RUN = 11,
    AGENT_USAGE = 12,
    AGENT_REPLY = 0x80 /* added to the command */
};

/* Zero and the negative statuses are those of midge_status. */
enum {
    AGENT_ERR_DAMAGED = 1,
    AGENT_ERR_COMMAND = 2,
    AGENT_ERR_ARGUMENT = 3,
    AGENT_ERR_RESTARTED = 4,
    AGENT_ERR_FAULT = 5,
    AGENT_ERR_GUARD = 6
};

enum { AGENT_TAKES_IMAGES = 1 }; /* a flag in the reply to AGENT_HELLO */

#endif
