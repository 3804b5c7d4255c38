with Ada.Text_IO;

procedure Solver is
   type Word is mod 2**64;

   function Scramble (Seed : Word) return Word is
      State : Word := Seed;
   begin
      for Turn in Word range 1 .. 50_000_000 loop
         State := (State xor (State / 128)) * (Turn or 1);
      end loop;
      return State;
   end Scramble;
begin
   Ada.Text_IO.Put_Line (Word'Image (Scramble (1)));
end Solver;
