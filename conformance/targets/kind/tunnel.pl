# The node's end of the tunnel: it listens on loopback, and carries every connection over standard input and output.
# Each frame is a connection's number, a length and that many bytes. An empty frame ends the connection.
use strict;
use IO::Select;
use IO::Socket::INET;

$SIG{PIPE} = 'IGNORE';
$| = 1;
my $listener = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$ARGV[0]", Listen => 128, ReuseAddr => 1) or die "$@\n";
my $select = IO::Select->new(\*STDIN, $listener);
my (%sockets, %numbers, $last, $pending);
print pack('N N/a', 0, '');    # It is listening.

sub drop {
    my $socket = delete $sockets{ $_[0] } or return;
    delete $numbers{$socket};
    $select->remove($socket);
    close $socket;
}

while (1) {
    for my $ready ($select->can_read) {
        if ($ready == $listener) {
            my $socket = $listener->accept or next;
            ($sockets{ ++$last }, $numbers{$socket}) = ($socket, $last);
            $select->add($socket);
        } elsif ($ready == \*STDIN) {
            sysread(STDIN, $pending, 65536, length $pending) or exit;
            while (length $pending >= 8 && length $pending >= 8 + unpack('x4 N', $pending)) {
                my ($number, $data) = unpack('N N/a', $pending);
                substr($pending, 0, 8 + length $data, '');
                if (!length $data) { drop($number) } elsif ($sockets{$number}) { $sockets{$number}->print($data) }
            }
        } elsif (my $number = $numbers{$ready}) {
            sysread($ready, my $data, 65536) or drop($number);
            print pack('N N/a', $number, $data);
        }
    }
}
