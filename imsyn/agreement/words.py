"""English words for the language's lemmas, so that its sentences can be read."""

_NOUNS = """
actor admiral agent architect artist astronaut athlete author baker banker barber bear beaver bishop
builder butcher camel captain carpenter cat chef chemist clerk clown coach cousin cowboy dancer dentist
detective diver doctor dog dolphin donkey driver duck eagle editor elephant engineer explorer falcon farmer
fox friend frog gardener giant giraffe goat gorilla guard guest hamster hawk horse hunter inventor janitor
jeweler judge juggler kangaroo king kitten knight lawyer leopard librarian lion lizard llama magician
manager mayor mechanic merchant miner monk monkey musician neighbor nephew niece nurse officer otter owl
painter panda parrot passenger penguin pianist pig pigeon pilot pirate plumber poet porter priest prince
professor puppy queen rabbit raccoon ranger raven reader referee reporter robot sailor scholar scientist
sculptor senator shark shepherd sheriff singer sister snake soldier sparrow spider squirrel student surgeon
swan swimmer tailor teacher tenant tiger toad tourist trader traveler turtle uncle umpire violinist visitor
waiter walrus warrior weasel weaver whale witch wizard worker writer yak zebra zookeeper
"""
_VERBS = """
agree answer apologize appear applaud argue arrive bathe beg begin blink blush boast bounce bow breathe
call celebrate chant chat cheer chew chuckle clap climb collapse complain cook cough count crawl crouch cry
dance daydream decide depart descend disappear dive doze draw dream drift drink drive eat escape
exercise faint fall fidget fight flee flinch float fly forget freeze frown gasp giggle glare gossip grin
groan grow growl grumble guess hesitate hide hike hop howl hum hurry improve jog joke jump kneel knit laugh
leap learn leave limp linger listen lose march moan move mumble nap nod pace paint panic
pause perform play pounce pout pray prepare pretend protest race read recover relax reply rest retire
return roam roar run scream search shiver shout shrug sigh sing sit skate skip sleep slip smile sneeze
snore sob speak spin sprint stand stare stay stretch stroll struggle study stumble succeed swim talk think
travel tremble wait walk wander wave weep whisper yawn
"""


def _with_s(word: str) -> str:
    if word.endswith("y") and word[-2] not in "aeiou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")


# Each lemma as (singular, plural).
NOUNS = [(noun, _with_s(noun)) for noun in _NOUNS.split()]
VERBS = [(_with_s(verb), verb) for verb in _VERBS.split()]
